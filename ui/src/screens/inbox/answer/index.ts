export { AnswerEditor } from "./AnswerEditor";
export { forgetAnswer } from "./drafts";
export { EDIT } from "./Editor";
export { ExpectedAnswer } from "./ExpectedAnswer";
export { SchemaEditor } from "./SchemaEditor";
