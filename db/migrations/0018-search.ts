export const search = "select";
