export { AnswerEditor } from "./AnswerEditor";
export { forgetAnswer } from "./drafts";
export { ExpectedAnswer } from "./ExpectedAnswer";
