export const plugins = "";
