export { AnswerEditor } from "./AnswerEditor";
export { forgetAnswer } from "./drafts";
