/** Text without letter case, and with its accents encoded in one way. Upper case first, so that ß becomes ss. */
export const fold = (text: string) => text.toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize();
