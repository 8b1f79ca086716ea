// Finds where batches of calls end, by the model's messages. The host's event for that costs time on every
// call, and under managed settings it reaches no mod.

// Python has forgotten every job after this many ends, so more need not be counted.
const MOST_ENDS = 31
// Reading the messages takes some milliseconds in a long turn, so we stop this many batches after our last
// answer. That outlasts a job, and then its repeat, which passes with no answer.
const WATCHED_ENDS = 2 * MOST_ENDS

/**
 * The agents that we have lately said something to. Any other has no job that waits for a repeat.
 * `openId` is a call of the batch that Python takes to be open.
 * @type {Map<string | undefined, {openId: string, endsLeft: number}>}
 */
const watched = new Map()

/** @param {string | undefined} agentId @param {string} id */
export function noteAnswer(agentId, id) {
  watched.set(agentId, { openId: watched.get(agentId)?.openId ?? id, endsLeft: WATCHED_ENDS })
}

export function forgetBatches() {
  watched.clear()
}

/**
 * Calls `end` once for each batch from the open one up to that of this call, which is then the open one.
 * @param {import('./resident.js').Host} $ @param {string | undefined} agentId @param {string} id @param {() => void} end
 */
export async function endEarlierBatches($, agentId, id, end) {
  const openId = watched.get(agentId)?.openId
  if (openId === undefined || openId === id) return
  const batches = await recentBatches($, agentId)
  const watch = watched.get(agentId)
  // Calls that were sent together may run at once, and another of them may have been quicker.
  if (watch?.openId !== openId) return

  // A call that we can't find ends nothing. Taking it for a repeat could leave a file half edited.
  const position = batches.findIndex(ids => ids.includes(id))
  // This is -1 for a batch from before those that we see, which then lies just before them.
  const openPosition = batches.findIndex(ids => ids.includes(openId))
  if (position <= openPosition) return
  const ends = Math.min(position - openPosition, MOST_ENDS)
  for (let count = 0; count < ends; count++) end()
  watch.openId = id
  watch.endsLeft -= ends
  if (watch.endsLeft <= 0) watched.delete(agentId)
}

/**
 * The ids of the calls in each of the agent's last replies, oldest first. The rows that `messages()` gives by
 * default can't tell replies apart: results lie between the calls of a slow one.
 * @param {import('./resident.js').Host} $ @param {string | undefined} agentId
 */
async function recentBatches($, agentId) {
  const messages = await $.session.messages({ as: 'api', last: 2 * MOST_ENDS, ...(agentId && { agentId }) })
  if (!Array.isArray(messages)) return []
  return messages
    .map(message => message.content.flatMap(block => (block.type === 'tool_use' ? [block.id] : [])))
    .filter(ids => ids.length)
}
