// Not in the address, because the tab's ended stream may send it to the sign-in page first.
const KEY = "rove.password-changed";

/** Tells this tab's next sign-in page why the person was signed out. */
export function notePasswordChanged(): void {
  sessionStorage.setItem(KEY, "yes");
}

export function wasPasswordChanged(): boolean {
  return sessionStorage.getItem(KEY) !== null;
}

export function forgetPasswordChanged(): void {
  sessionStorage.removeItem(KEY);
}
