/** Matches a control, format or blank character other than a space. It needs the `u` flag. */
export const INVISIBLE = String.raw`(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
