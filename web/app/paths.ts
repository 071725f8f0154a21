export function signInPath(next: string): string {
  return next === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next })}`;
}

/** Where to go after signing in. Anyone can write `next`, so it never leads off `origin`. */
export function ownAddress(next: string | undefined, origin: string): string {
  const address = URL.parse(next ?? "/", origin)?.href;
  return address?.startsWith(`${origin}/`) ? address : `${origin}/`;
}
