export type PluginTables = Record<never, never>;
