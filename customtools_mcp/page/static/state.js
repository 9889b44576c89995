// All that the views draw from.

export const CARDS_AT_A_TIME = 50;

export const state = {
  form: null, // The server's account of the format: fields, their help, and which apply where.
  toolkits: [],
  draft: null,
  pulse: { troubled: [], calls: [] }, // What has happened outside the page.
  filter: "",
  limit: CARDS_AT_A_TIME,
  revealed: null, // A card that is shown even if it lies beyond the limit.
  dialog: null, // A view.
  notice: null, // {text, isError}, for the save bar.
  announcement: "", // For screen readers.
  isSaving: false,
  isOffline: false,
  isLockedOut: false,
};
