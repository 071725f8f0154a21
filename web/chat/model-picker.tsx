import { Menu } from "@base-ui/react/menu";
import { Link } from "@tanstack/react-router";
import { Box, Check, ChevronDown, TriangleAlert } from "lucide-react";
import type { ReactNode, RefObject } from "react";
import { abilitiesOf, type ModelProfile } from "../../core/models.ts";
import { useMe } from "../app/queries.ts";
import { Button, buttonStyle, Spinner } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { compact } from "../ui/numbers.ts";
import type { ModelChoice } from "./use-model.ts";

type Props = {
  model: ModelChoice;
  open: boolean;
  onOpenChange: (open: boolean) => void;
  /** Takes the focus when the list closes. */
  returnTo: RefObject<HTMLElement | null> | undefined;
};

export function ModelPicker({ model, open, onOpenChange, returnTo }: Props): ReactNode {
  const { profiles, name, profile } = model;
  if (!profiles?.length) return null;
  const removed = name !== undefined && !profile;
  const label = removed ? `${name} (removed)` : (name ?? "Pick a model");
  const Icon = model.switching ? Spinner : removed ? TriangleAlert : Box;
  return (
    <Menu.Root open={open} onOpenChange={onOpenChange}>
      <Menu.Trigger
        title="Model"
        aria-label={`Model: ${label}`}
        className={`flex h-9 min-w-0 items-center gap-1.5 rounded-lg px-2 text-[13px] hover:bg-hover ${removed ? "text-warn" : "text-muted"}`}
      >
        <Icon className="size-3.5" />
        <span className="truncate">{label}</span>
        <ChevronDown className="size-3.5" />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner side="top" align="start" sideOffset={6}>
          <Menu.Popup
            finalFocus={returnTo}
            className="max-h-(--available-height) w-80 max-w-(--available-width) overflow-y-auto rounded-xl border border-edge bg-card p-1.5 shadow-float outline-none"
          >
            <Menu.RadioGroup
              value={name ?? ""}
              onValueChange={(value: string) => model.pick(value)}
            >
              {profiles.map((each) => (
                <Option key={each.name} profile={each} />
              ))}
            </Menu.RadioGroup>
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}

function Option({ profile }: { profile: ModelProfile }): ReactNode {
  const { contextTokens, images } = abilitiesOf(profile);
  const facts = [
    profile.model,
    contextTokens && `${compact(contextTokens)} tokens`,
    images && "images",
  ];
  return (
    <Menu.RadioItem value={profile.name} closeOnClick className="row cursor-pointer py-1.5">
      <span className="wrap-anywhere min-w-0">
        <span className="block font-medium">{profile.name}</span>
        <span className="block text-muted text-xs">{facts.filter(Boolean).join(" · ")}</span>
      </span>
      <Menu.RadioItemIndicator className="ml-auto text-accent">
        <Check />
      </Menu.RadioItemIndicator>
    </Menu.RadioItem>
  );
}

/** Says why no model could answer, and leads to the remedy. */
export function ModelNotice({
  model,
  isNew,
  onPick,
}: {
  model: ModelChoice;
  isNew: boolean;
  onPick: () => void;
}): ReactNode {
  const isAdmin = useMe().role === "admin";
  if (!model.profiles || model.profile) return null;
  if (model.profiles.length === 0) {
    // The first steps, under a new conversation, lead there already.
    if (isAdmin && isNew) return null;
    const connect = (
      <Link to="/settings/models" className={buttonStyle("primary", "small")}>
        Connect a model
      </Link>
    );
    return (
      <Notice tone="accent" action={isAdmin && connect}>
        No model is connected yet, so Rove cannot answer.{" "}
        {!isAdmin && "Ask an admin to connect one. What you write here is kept until then."}
      </Notice>
    );
  }
  const pick = (
    <Button size="small" onClick={onPick}>
      Pick a model
    </Button>
  );
  return (
    <Notice tone={model.name ? "warn" : "accent"} action={pick}>
      {model.name
        ? `The model “${model.name}” was removed. Pick another to go on.`
        : "There is no default model, so pick one for this conversation."}
    </Notice>
  );
}
