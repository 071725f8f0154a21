export type Installer = Record<never, never>;
