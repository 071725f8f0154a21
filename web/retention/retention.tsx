import type { ReactNode } from "react";
import { Holds } from "./holds.tsx";
import { NextSweep } from "./next-sweep.tsx";
import { PeriodSettings } from "./periods.tsx";
import { Sweeps } from "./sweeps.tsx";

export function Retention(): ReactNode {
  return (
    <>
      <PeriodSettings />
      <Holds />
      <NextSweep />
      <Sweeps />
    </>
  );
}
