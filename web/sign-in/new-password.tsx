import type { ReactNode } from "react";
import { MIN_PASSWORD_LENGTH } from "../../core/api/accounts.ts";
import { Field } from "../ui/form.tsx";

type Props = { label: string; autoFocus?: boolean };

export function NewPassword(props: Props): ReactNode {
  return (
    <Field
      {...props}
      name="password"
      type="password"
      autoComplete="new-password"
      hint={`At least ${MIN_PASSWORD_LENGTH} characters.`}
    />
  );
}
