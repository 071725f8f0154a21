import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Schedule, Task, Timing } from "../../core/schedules.ts";
import { api } from "../app/api.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Failure, Field, Form, Refused, TextArea } from "../ui/form.tsx";
import { refresh } from "./queries.ts";
import { NewSecret } from "./secret.tsx";
import { TimingFields } from "./timing.tsx";

const Fields = Task.extend(Timing.partial().shape);

const PROMPTS = {
  schedule: "Check our TLS certificates, and list any that expire within 30 days.",
  trigger: "Find the likely cause of this alert. Change nothing.",
};

function ChannelChoice({ saved }: { saved: Schedule["slackChannel"] }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["schedule channels"],
    queryFn: () => api.call("listScheduleChannels"),
  });
  const channels = [
    ...(saved ? [saved] : []),
    ...(data?.items ?? []).filter(({ id }) => id !== saved?.id),
  ];
  if (channels.length === 0) return <Failure error={error} />;
  return (
    <Choice
      name="slackChannel"
      label="Post the answer in Slack"
      hint="Everyone in the channel can read it."
      defaultValue={saved?.id ?? ""}
    >
      <option value="">Nowhere</option>
      {channels.map(({ id, name }) => (
        <option key={id} value={id}>
          #{name}
        </option>
      ))}
    </Choice>
  );
}

type Props = {
  noun: "schedule" | "trigger";
  /** Absent for a new one. */
  saved?: Schedule;
  /** It is given the id once something was saved. */
  onClose: (id?: string) => void;
};

export function Editor({ noun, saved, onClose }: Props): ReactNode {
  const save = useMutation({
    mutationFn(body: Task & Partial<Timing>): Promise<Schedule & { secret?: string }> {
      if (saved) return api.call("editSchedule", { params: { id: saved.id }, body });
      if (noun === "trigger") return api.call("createTrigger", { body });
      return api.call("createSchedule", { body: { ...body, ...Timing.parse(body) } });
    },
    async onSuccess({ id, secret }) {
      await refresh();
      if (!secret) onClose(id);
    },
  });
  const made = save.data;
  if (made?.secret) return <NewSecret secret={made.secret} onClose={() => onClose(made.id)} />;
  return (
    <Modal title={`${saved ? "Edit" : "New"} ${noun}`} onClose={() => onClose()}>
      <Form schema={Fields} onSubmit={(body) => save.mutate(body)} error={save.error}>
        <Field name="name" label="Name" autoComplete="off" defaultValue={saved?.name} />
        <TextArea
          name="prompt"
          label="Prompt"
          required
          rows={4}
          defaultValue={saved?.prompt ?? ""}
          placeholder={PROMPTS[noun]}
          hint="Each run is a new conversation, with your permissions and budget."
        />
        {noun === "schedule" && <TimingFields cron={saved?.cron} timeZone={saved?.timeZone} />}
        <ChannelChoice saved={saved?.slackChannel ?? null} />
        <Refused />
        <Button type="submit" look="primary" className="self-start" busy={save.isPending}>
          {saved ? "Save" : `Create ${noun}`}
        </Button>
      </Form>
    </Modal>
  );
}
