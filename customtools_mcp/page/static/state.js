// All that the views draw from.

export const CARDS_AT_A_TIME = 50;

export const state = {
  form: null, // The server's account of the format: fields, their help, and which apply where.
  toolkits: [],
  draft: null,
  // What has happened outside the page.
  pulse: { otherFiles: {}, otherTools: [], troubled: [], calls: [], waiting: [] },
  filter: "",
  limit: CARDS_AT_A_TIME,
  revealed: null, // The id of a card that is shown even if it lies beyond the limit.
  dialog: null, // A view.
  notice: null, // {text, isError, isUrgent}, for the save bar. An urgent one shows beside unsaved changes too.
  announcement: "", // For screen readers.
  outage: null, // "stopped" or "restarted", while the server is of no use to this tab.
  isSaving: false,
  isLockedOut: false,
};
