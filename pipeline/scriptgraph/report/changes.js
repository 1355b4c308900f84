// What a correction has changed, in words, from the task's details before and after it.
const MOST_SENTENCES = 4;

const stepsOfPlan = ({ plan, graph }) => (graph ? leavesOf(plan).map((id) => graph.steps[id]) : []);

function videoChanges(before, after, asked) {
  return after.videos.flatMap((video) => {
    const was = before.videos.find((one) => one.video_id === video.video_id)?.dropped;
    const name = `“${titleOf(video)}”`;
    if (was !== video.dropped) return video.dropped ? `${name} is left out: ${video.dropped}.` : `${name} counts now.`;
    return video.dropped && video.video_id === asked.video ? `${name} is still left out: ${video.dropped}.` : [];
  });
}

function stepChanges(old, step) {
  const name = `“${step.text}”`;
  if (step.dropped) return old?.dropped === "" ? [`${name} has left the plan: ${step.dropped}.`] : [];
  if (old?.dropped !== "") return [`${name} is in the plan.`];
  return [
    old.text !== step.text && `“${old.text}” now reads ${name}.`,
    old.status !== step.status && `${name} is now ${STATUS_NAMES[step.status].toLowerCase()}.`,
    old.still?.jpeg !== step.still?.jpeg && `${name} has ${step.still ? "a new" : "no"} picture.`,
  ].filter(Boolean);
}

// Of the steps that both plans have, the one that has gone furthest is named, unless the user has moved another.
function orderChange(before, after, asked) {
  const freed = stepsOfPlan(after).filter(({ id, key }) => after.graph.freed.includes(id) && [asked.step, asked.other].includes(key));
  if (freed.length === 2) return [`“${freed[0].text}” and “${freed[1].text}” may now come in any order.`];
  const keysOf = (details, other) => stepsOfPlan(details).map(({ key }) => key).filter((key) => stepsOfPlan(other).some((step) => step.key === key));
  const old = keysOf(before, after);
  const distances = new Map(keysOf(after, before).map((key, at) => [key, Math.abs(old.indexOf(key) - at)]));
  const furthest = [...distances.keys()].sort((a, b) => distances.get(b) - distances.get(a))[0];
  const steps = stepsOfPlan(after);
  const at = steps.findIndex(({ key }) => key === (distances.get(asked.step) ? asked.step : furthest));
  if (distances.get(furthest)) return [`“${steps[at].text}” now comes ${at ? `after “${steps[at - 1].text}”` : "first"}.`];
  const isRegrouped = steps.length === stepsOfPlan(before).length && JSON.stringify(before.plan) !== JSON.stringify(after.plan);
  return isRegrouped ? ["The plan groups its steps anew."] : [];
}

function whatChanged(before, after, asked = {}) {
  const steps = after.graph?.steps ?? [];
  const oldOf = (step) => before.graph?.steps.find(({ key }) => key === step.key);
  const recounted = steps.filter((step) => !step.dropped && oldOf(step) && oldOf(step).videos !== step.videos);
  recounted.sort((a, b) => (b.key === asked.step) - (a.key === asked.step));
  const sentences = [
    ...videoChanges(before, after, asked),
    ...steps.flatMap((step) => stepChanges(oldOf(step), step)),
    ...orderChange(before, after, asked),
    ...recounted.map((step) => `“${step.text}” goes from ${oldOf(step).videos} to ${counted(step.videos, "video")}.`),
  ];
  const rest = sentences.splice(MOST_SENTENCES);
  if (rest.length) sentences.push(`And ${counted(rest.length, "other change")}.`);
  return sentences.join(" ") || "The plan and its counts are as they were.";
}
