import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Account } from "../../core/api/people.ts";
import { Button } from "../ui/button.tsx";
import { CONTROL } from "../ui/form.tsx";
import { None } from "../ui/none.tsx";
import { Notice } from "../ui/notice.tsx";
import { List, Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Invitations, Invite } from "./invitations.tsx";
import { accountsQuery, recoveryKeyQuery } from "./people-queries.ts";
import { PersonRow } from "./person.tsx";
import { RecoveryKey } from "./recovery-key.tsx";
import { RoleLegend } from "./roles.tsx";

const LONG_LIST = 10;

export function People(): ReactNode {
  const accounts = useQuery(accountsQuery);
  const keyless = useQuery(recoveryKeyQuery).data?.holder === null;
  const [inviting, setInviting] = useState(false);
  const invite = (
    <Button look="primary" onClick={() => setInviting(true)}>
      <Plus />
      Invite
    </Button>
  );
  return (
    <>
      <Section
        title="People"
        description="Conversations are private to their owner, whatever anyone's role."
        action={invite}
      >
        {keyless && (
          <Notice tone="warn">
            Nobody holds a recovery key. Make a new one at the foot of this page.
          </Notice>
        )}
        <Loaded query={accounts}>{(items) => <Accounts accounts={items} />}</Loaded>
        <RoleLegend />
        {inviting && <Invite onClose={() => setInviting(false)} />}
      </Section>
      <Invitations />
      <RecoveryKey />
    </>
  );
}

function Accounts({ accounts }: { accounts: Account[] }): ReactNode {
  const [search, setSearch] = useState("");
  const found = accounts.filter(({ name, email, role }) =>
    `${name} ${email} ${role}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <>
      {accounts.length > LONG_LIST && (
        <input
          type="search"
          aria-label="Find a person"
          placeholder="Find by name, email or role"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          className={`${CONTROL} sm:max-w-xs`}
        />
      )}
      {found.length === 0 ? (
        <None>Nobody matches.</None>
      ) : (
        <List>
          {found.map((account) => (
            <PersonRow key={account.id} account={account} />
          ))}
        </List>
      )}
    </>
  );
}
