import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { EmbeddingChoice, type KnowledgeStatus } from "../../core/knowledge.ts";
import { MODEL_KINDS } from "../../core/models.ts";
import { plural } from "../../core/text.ts";
import { api } from "../app/api.ts";
import { modelsQuery } from "../app/queries.ts";
import { Button } from "../ui/button.tsx";
import { Choice } from "../ui/choice.tsx";
import { Confirm, Modal } from "../ui/dialog.tsx";
import { Field, Form, Refused } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { List, ListItem, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { refreshKnowledge } from "./queries.ts";

type DialogProps = { current: EmbeddingChoice | null; onClose: () => void };

function ChoiceDialog({ current, onClose }: DialogProps): ReactNode {
  const profiles = useQuery({
    ...modelsQuery,
    select: ({ items }) => items.filter(({ kind }) => MODEL_KINDS[kind].embeddingPath),
  });
  const save = useMutation({
    mutationFn: (body: EmbeddingChoice) => api.call("setEmbedding", { body }),
    onSuccess: () => refreshKnowledge().then(onClose),
  });
  return (
    <Modal title="Choose an embedding model" onClose={onClose}>
      <Loaded query={profiles}>
        {(items) =>
          items.length === 0 ? (
            <Notice tone="neutral">
              First{" "}
              <Link to="/settings/models" className="link">
                add a model
              </Link>{" "}
              that is OpenAI-compatible or Ollama.
            </Notice>
          ) : (
            <Form
              schema={EmbeddingChoice}
              onSubmit={(body) => save.mutate(body)}
              error={save.error}
            >
              <Choice
                name="profile"
                label="Use the connection of"
                hint="Every document and every search is sent to that model's address, with its key."
                defaultValue={current?.profile}
              >
                {items.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </Choice>
              <Field
                name="model"
                label="Embedding model"
                hint="Such as text-embedding-3-small or nomic-embed-text. A change embeds everything again."
                defaultValue={current?.model}
              />
              <Refused />
              <Button type="submit" look="primary" busy={save.isPending} className="self-start">
                Test and save
              </Button>
            </Form>
          )
        }
      </Loaded>
    </Modal>
  );
}

export function EmbeddingModel({ status }: { status: KnowledgeStatus }): ReactNode {
  const { embedding, hasPgvector } = status;
  const [isChoosing, setChoosing] = useState(false);
  const choose = (): void => setChoosing(true);
  return (
    <Section
      title="Search by meaning"
      description={`An embedding model also finds passages that share no word with the question.${hasPgvector ? "" : " It needs pgvector, which this Postgres lacks."}`}
      action={!embedding && hasPgvector && <Button onClick={choose}>Choose a model</Button>}
    >
      {embedding && (
        <List>
          <ListItem
            title={embedding.model}
            detail={`Through the connection of “${embedding.profile}”`}
          >
            <Button look="quiet" size="small" onClick={choose}>
              Change
            </Button>
            <Confirm
              verb="Turn off"
              subject="search by meaning"
              onConfirm={() => api.call("removeEmbedding").then(refreshKnowledge)}
            >
              Rove will search by words alone. Turning it on again embeds every passage again.
            </Confirm>
          </ListItem>
        </List>
      )}
      {embedding?.problem && <Notice tone="warn">Embedding waits. {embedding.problem}</Notice>}
      {embedding && embedding.refused > 0 && (
        <Notice tone="warn">
          The provider would not take {plural(embedding.refused, "passage")}, which only words can
          find. Save the model again to retry.
        </Notice>
      )}
      {isChoosing && <ChoiceDialog current={embedding} onClose={() => setChoosing(false)} />}
    </Section>
  );
}
