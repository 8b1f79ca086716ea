// Finds out for register.js where batches end. A batch is the calls that the model sent in one reply, so we
// read the model's messages. The host has an event for this, but it costs time on every call, and under
// managed settings it reaches no mod.

// Python has forgotten every job after this many ends, so more need not be counted.
const MOST_ENDS = 31
// Reading the messages takes some milliseconds in a long turn, so we stop this many batches after our last
// answer. That is as long as Python remembers a redirected job and then its repeat, which gets no answer.
const WATCHED_ENDS = 2 * MOST_ENDS

/**
 * The agents that we have lately said something to. Any other has no job that waits for a repeat.
 * `openId` is a call of the batch that Python takes to be open.
 * @type {Map<string | undefined, {openId: string, endsLeft: number}>}
 */
const watched = new Map()

/**
 * Starts or prolongs the watch on an agent, because Python has answered its call with this id.
 * @param {string | undefined} agentId @param {string} id
 */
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
  // If the open batch is older than all that we see, this is -1, so it counts as lying just before them.
  const openPosition = batches.findIndex(ids => ids.includes(openId))
  if (position <= openPosition) return
  const ends = Math.min(position - openPosition, MOST_ENDS)
  for (let count = 0; count < ends; count++) end()
  watch.openId = id
  watch.endsLeft -= ends
  if (watch.endsLeft <= 0) watched.delete(agentId)
}

/**
 * Returns the ids of the calls in each of the agent's last replies, oldest first. The rows that `messages()`
 * gives by default can't tell replies apart, because results lie between the calls of a slow reply.
 * @param {import('./resident.js').Host} $ @param {string | undefined} agentId
 */
async function recentBatches($, agentId) {
  const messages = await $.session.messages({ as: 'api', last: 2 * MOST_ENDS, ...(agentId && { agentId }) })
  if (!Array.isArray(messages)) return []
  return messages
    .map(message => message.content.flatMap(block => (block.type === 'tool_use' ? [block.id] : [])))
    .filter(ids => ids.length)
}
