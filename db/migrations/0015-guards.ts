export const guards = "select";
