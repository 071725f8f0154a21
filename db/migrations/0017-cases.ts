export const cases = "select";
