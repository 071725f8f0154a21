import { faultOf, type GitHubFault } from "./client.ts";

/** The reply's data, or the fault if it has one of these statuses. Any other failure is thrown. */
export async function unlessRefused<T>(
  statuses: number[],
  request: Promise<{ data: T }>,
): Promise<{ data: T; fault?: undefined } | { data?: undefined; fault: GitHubFault }> {
  try {
    return { data: (await request).data };
  } catch (error) {
    const fault = faultOf(error);
    if (statuses.includes(fault.githubStatus ?? 0)) return { fault };
    throw fault;
  }
}
