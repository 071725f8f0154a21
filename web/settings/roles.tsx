import type { ReactNode } from "react";
import { Role } from "../../core/people.ts";
import { Fieldset } from "../ui/form.tsx";

export const ROLES: Record<Role, { label: string; may: string }> = {
  admin: { label: "Admin", may: "Decides requests, changes settings and reads the audit log." },
  approver: { label: "Approver", may: "Decides requests, and can freeze all tools." },
  member: { label: "Member", may: "Chats. Decides a request only if a rule says so." },
};

export function RoleChoice({ initial }: { initial: Role }): ReactNode {
  return (
    <Fieldset name="role" label="Role">
      <div className="divide-y overflow-hidden rounded-lg border border-edge">
        {Role.options.map((role) => (
          <label
            key={role}
            className="flex cursor-pointer gap-3 px-3 py-2.5 has-checked:bg-accent-soft"
          >
            <input
              type="radio"
              name="role"
              value={role}
              defaultChecked={role === initial}
              className="mt-0.5 size-4 shrink-0 accent-accent"
            />
            <span className="font-medium">
              {ROLES[role].label}{" "}
              <span className="block font-normal text-[13px] text-muted">{ROLES[role].may}</span>
            </span>
          </label>
        ))}
      </div>
    </Fieldset>
  );
}

export function RoleLegend(): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-1 px-4 text-[13px]">
      {Role.options.map((role) => (
        <div key={role} className="contents">
          <dt className="font-medium">{ROLES[role].label}</dt>
          <dd className="text-muted">{ROLES[role].may}</dd>
        </div>
      ))}
    </dl>
  );
}
