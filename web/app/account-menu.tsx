import { Menu } from "@base-ui/react/menu";
import { useMutation } from "@tanstack/react-query";
import { Check, ChevronsUpDown, Keyboard, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Notice } from "../ui/notice.tsx";
import { api, explain, isRefusal } from "./api.ts";
import { clearDrafts } from "./drafts.ts";
import { useMe } from "./queries.ts";

const THEMES = [
  { value: "system", label: "System", Icon: Monitor },
  { value: "light", label: "Light", Icon: Sun },
  { value: "dark", label: "Dark", Icon: Moon },
];

export function AccountMenu({ onShortcuts }: { onShortcuts: () => void }): ReactNode {
  const me = useMe();
  const signOut = useMutation({
    mutationFn: async () => {
      await api.call("signOut").catch((error: unknown) => {
        if (!isRefusal(error, 401)) throw error;
      });
      clearDrafts();
      location.replace("/sign-in");
    },
  });
  return (
    <div className="space-y-2 border-t p-2.5">
      {signOut.error && (
        <Notice tone="bad">You are still signed in. {explain(signOut.error)}</Notice>
      )}
      <Menu.Root>
        <Menu.Trigger className="row py-1.5">
          <span
            aria-hidden
            className="grid size-8 shrink-0 place-items-center rounded-full bg-accent-soft font-semibold text-accent uppercase"
          >
            {[...me.name][0]}
          </span>
          <span className="min-w-0 flex-1">
            <span className="block truncate font-medium">{me.name}</span>
            <span className="block text-muted text-xs capitalize">{me.role}</span>
          </span>
          <ChevronsUpDown className="text-muted" />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Positioner side="top" sideOffset={6}>
            <Menu.Popup className="w-61 rounded-xl border bg-card p-1.5 shadow-float outline-none">
              <ThemeChoice />
              <Menu.Separator className="my-1.5 border-t" />
              <Menu.Item className="row cursor-pointer pointer-coarse:hidden" onClick={onShortcuts}>
                <Keyboard className="text-muted" />
                Keyboard shortcuts
              </Menu.Item>
              <Menu.Item className="row cursor-pointer" onClick={() => signOut.mutate()}>
                <LogOut className="text-muted" />
                Sign out
              </Menu.Item>
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
    </div>
  );
}

/** public/theme.js applies the stored choice when a page loads. */
function ThemeChoice(): ReactNode {
  const { dataset } = document.documentElement;
  const [theme, setTheme] = useState(dataset.theme);

  function choose(value: string): void {
    setTheme(value);
    dataset.theme = value;
    localStorage.setItem("rove.theme", value);
  }

  return (
    <Menu.RadioGroup aria-label="Theme" value={theme} onValueChange={choose}>
      {THEMES.map(({ value, label, Icon }) => (
        <Menu.RadioItem key={value} value={value} className="row cursor-pointer">
          <Icon className="text-muted" />
          {label}
          <Menu.RadioItemIndicator className="ml-auto text-accent">
            <Check />
          </Menu.RadioItemIndicator>
        </Menu.RadioItem>
      ))}
    </Menu.RadioGroup>
  );
}
