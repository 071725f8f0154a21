const listed = (text: string): string[] => text.trim().split(/\s*[,\n]\s*/);

/**
 * Technologies that their spelling would not give away at the start of a sentence or in lower case.
 * Spellings of the same one are joined by `=`.
 */
export const TECHNOLOGIES: string[][] = listed(`
  javascript=js, typescript=ts, python, java, kotlin, scala, clojure, haskell, erlang, elixir, ocaml
  perl, php, lua, zig, fortran, cobol, matlab, objective-c, c++=cpp, c#=csharp, powershell, bash
  golang=Go, node.js=nodejs=Node, deno, webassembly=wasm, dotnet=.net, ruby, Rust, Swift, Dart, Julia
  React=reactjs=react.js, vue=vuejs=vue.js, next.js=nextjs, Express=expressjs=express.js, Angular
  svelte, nuxt, jquery, redux, Tailwind=tailwindcss, webpack, vite, Babel, Electron, Flutter, Unity
  django, Flask, fastapi, fastify, Rails, laravel, symfony, Spring, Hibernate, Celery, Phoenix
  postgresql=postgres, mysql, mariadb, sqlite, mongodb=mongo, redis, memcached, cassandra, dynamodb
  elasticsearch, opensearch, solr, clickhouse, bigquery, Snowflake, Redshift, Oracle, neo4j, nosql, sql
  supabase, firebase, prisma, sqlalchemy, graphql, grpc, protobuf, openapi, Swagger, oauth=oauth2
  kafka, rabbitmq, Pulsar, Kinesis, Spark, hadoop, flink, Airflow, dbt, databricks, Tableau, Temporal
  docker=dockerfile=dockerized=dockerised, podman, kubernetes=k8s, Helm, istio, Envoy, nginx, openshift
  terraform, pulumi, ansible, Puppet, Chef, Vault, Consul, Nomad, jenkins, circleci, argocd, bazel
  aws=amazon web services, gcp=google cloud, azure, heroku, vercel, netlify, cloudflare, Lambda
  prometheus, grafana, datadog, splunk, kibana, Sentry, opentelemetry, linux, unix, android, ios
  git, github, github actions, gitlab, jira, gradle, Maven, cmake, npm, pnpm
  pytorch, tensorflow, keras, scikit-learn=sklearn, pandas, numpy, scipy, jupyter, langchain, cuda
  Jest, vitest, Mocha, pytest, junit, Cypress, Playwright, selenium, Storybook, figma, Stripe
  REST=restful, sse=server-sent event, ci=continuous integration, llm=large language model
  microservice, serverless, blockchain, machine learning=ml, deep learning
`).map((entry) => entry.split("="));

/** A technology that needs no mention beside any of these. */
export const IMPLIED_BY: Record<string, string[]> = {
  sql: listed("postgresql, postgres, mysql, mariadb, sqlite"),
  nosql: listed("mongodb, dynamodb, cassandra"),
  git: listed("github, gitlab"),
};

/** Words that job descriptions and résumés capitalise, and that name no technology. */
export const ORDINARY = new Set(
  listed(`
  i, a, an, and, the, of, for, with, in, on, to, at, as, by, or, we, you, our, your, it, this, not
  api, cli, ui, ux, id, url, io, os, cv, ok, qa, pr, ide, sdk, cpu, crud, readme, faq, mvp, e2e
  project, selected, relevant, key, personal, professional, technical, notable, featured, experience
  summary, overview, highlight, skill, stack, tech, technology, technologies, tool, tooling, role, result
  senior, junior, staff, principal, lead, software, engineer, engineering, developer, development
  architect, architecture, manager, management, backend, frontend, back, front, end, full, web, mobile
  platform, infrastructure, data, database, system, service, server, client, application, app, product
  design, testing, test, security, performance, reliability, quality, language, framework, library
  problem, challenge, impact, outcome, focus, customer, user, business, company, process, cloud, core
  feature, team, open, source, build, built, work, code, documentation, deployment, automation, english
  unit, integration, regression, property, load, smoke, manual, present, solo, sole, author, creator
  maintainer, contributor, owner, wrote, led, made, ran, drove, cut, kept, set, took, grew, rebuilt
  rewrote, fast, safe, secure, robust, simple, clean, clear, strong, strict, automatic, custom, modular
`),
);
