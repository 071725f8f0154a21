export const rates = "select";
