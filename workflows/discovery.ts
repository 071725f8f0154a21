export async function discovery(_serverId: string): Promise<void> {}
