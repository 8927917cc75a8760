// The key that blocks the contacts of the post on screen.

import { send, toast } from "./desk.js";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-block]");
  if (!button) return;
  try {
    const { message } = await send("/lists/contacts", { contacts: JSON.parse(button.dataset.block) });
    toast(message);
    document.dispatchEvent(new Event("sdml:changed"));
  } catch (error) {
    toast(error.message);
  }
});
