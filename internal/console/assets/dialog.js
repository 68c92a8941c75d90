// The modal dialog that asks before an action.
const dialog = document.getElementById("confirm");

// showDialog resolves to "accept", to "alternative", or to "" if the user cancels. alternativeLabel is optional.
export function showDialog(question, acceptLabel, alternativeLabel = "") {
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=accept]").textContent = acceptLabel;
  Object.assign(dialog.querySelector("[value=alternative]"), { textContent: alternativeLabel, hidden: !alternativeLabel });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
