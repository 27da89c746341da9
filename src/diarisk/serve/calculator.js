// Sends the form to the service and draws the answer. Text is only ever set as text.
const form = document.querySelector("form");
const [result, problem] = ["result", "problem"].map((id) => document.getElementById(id));
const fields = [...document.querySelectorAll("[data-column]")];
const put = (id, text) => (document.getElementById(id).textContent = text);
const percent = (risk) => (risk < 0.001 ? "under 0.1%" : risk > 0.999 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`);
const unitOf = (field) => document.getElementById(`${field.id}-unit`)?.value;
const header = (field) => (unitOf(field) ? `${field.dataset.column} (${unitOf(field)})` : field.dataset.column);
let edits = 0;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function bar(field, size, largest) {
  const row = element("li", size > 0 ? "raises" : "lowers");
  const track = element("span", "track");
  track.appendChild(element("i", "")).style.width = `${(50 * Math.abs(size)) / largest}%`;
  const words = Math.abs(size) < 0.01 ? "little effect" : row.className;
  row.append(element("span", "", `${field.dataset.label}: ${field.value ? `${field.value} ${unitOf(field) ?? ""}`.trim() : "not known"}`), track, element("span", "quiet", words));
  return row;
}

function show(answer) {
  const hundred = Math.round(100 * answer.risk);
  const count = hundred < 1 ? "Fewer than 1" : hundred > 99 ? "More than 99" : `About ${hundred}`;
  put("risk", percent(answer.risk));
  put("hundred", `${count} in 100`);
  put("decision", `${answer.flagged ? "Flagged: at or above" : "Not flagged: below"} the threshold of ${percent(answer.threshold)}.`);
  put("note", answer.note);
  put("approximate", answer.approximate ? "These sizes are approximate." : "");
  document.getElementById("decision").className = answer.flagged ? "alert" : "calm";
  document.getElementById("people").replaceChildren(...Array.from({ length: 100 }, (_, k) => element("i", k < hundred ? "case" : "")));
  const sizes = fields.map((field) => [field, answer.contributions[field.dataset.column]]);
  sizes.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const largest = Math.abs(sizes[0][1]) || 1;
  document.getElementById("chart").replaceChildren(...sizes.slice(0, 8).map(([field, size]) => bar(field, size, largest)));
  result.hidden = false;
  result.focus();
}

function clear() {
  edits += 1;
  result.hidden = problem.hidden = true;
}

function complain(words) {
  Object.assign(problem, { textContent: words, hidden: false }).focus();
}

form.addEventListener("input", clear);
form.addEventListener("reset", clear);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  clear();
  const asked = edits;
  const record = Object.fromEntries(fields.map((field) => [header(field), field.value || null]));
  try {
    const response = await fetch("predict?explain=true", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(record) });
    const answer = await response.json();
    if (asked !== edits) return;
    if (!response.ok) complain(`No risk can be given. ${answer.detail.note ?? answer.detail}`);
    else if (answer.model !== form.dataset.model) complain("The model has changed since this page was opened. Reload the page.");
    else show(answer);
  } catch {
    complain("The service did not answer. Try again.");
  }
});
