/** Whether both calls are of one reply, and `a` has to end before `b` can start. */
export function runsBefore(a: string, b: string): boolean {
  const split = a.lastIndexOf(".") + 1;
  return b.startsWith(a.slice(0, split)) && Number(a.slice(split)) < Number(b.slice(split));
}
