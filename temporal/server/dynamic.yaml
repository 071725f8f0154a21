# Temporal's dynamic configuration for Rove. Any cluster of your own can take the same values.

# A worker goes from a workflow straight to its activity, with no poll between them.
system.enableActivityEagerExecution:
  - value: true

# By default a turn waits up to 50 ms at each step for the queue to be read.
history.transferProcessorMaxPollRPS:
  - value: 1000

# The server reports to nobody.
frontend.enableServerVersionCheck:
  - value: false
