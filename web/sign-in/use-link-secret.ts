import { useLocation, useNavigate } from "@tanstack/react-router";
import { useEffect, useState } from "react";

/** Takes a secret out of the link that was opened, so that it stays in no address bar. */
export function useLinkSecret(name: string): string | null {
  const navigate = useNavigate();
  const linked = new URLSearchParams(useLocation().hash).get(name);
  const [secret, setSecret] = useState(linked);
  useEffect(() => {
    if (!linked) return;
    setSecret(linked);
    void navigate({ to: ".", replace: true });
  }, [linked, navigate]);
  return secret;
}
