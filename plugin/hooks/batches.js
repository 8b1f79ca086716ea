// Finds where a batch of calls ends. The host's event for that costs time on every call, and under managed
// settings it reaches no mod.

// A job is forgotten after this many batches, and with it the need to tell them apart.
const WATCHED_BATCHES = 30

/** By agent, a call of the batch that has not been ended yet. @type {Map<string | undefined, string>} */
const open = new Map()
let batchesToWatch = 0

/** @param {string | undefined} agentId @param {string} id */
export function noteCall(agentId, id) {
  if (!open.has(agentId)) open.set(agentId, id)
}

/** Until we have said something, no decision depends on batches. */
export function noteAnswer() {
  batchesToWatch = WATCHED_BATCHES
}

/** @param {string | undefined} agentId */
export function noteEnd(agentId) {
  open.delete(agentId)
}

/**
 * Whether this call is in a later message of the model's than the open batch. The rows that `messages()`
 * gives by default can't tell: results lie between the calls of a slow reply.
 * @param {import('./resident.js').Host} $ @param {string | undefined} agentId @param {string} id
 */
export async function startsBatch($, agentId, id) {
  if (!batchesToWatch || open.get(agentId) === id) return false
  const messages = await $.session.messages({ as: 'api', last: 2, ...(agentId && { agentId }) })
  const last = Array.isArray(messages) ? messages.findLast(message => message.role === 'assistant') : undefined
  const blocks = Array.isArray(last?.content) ? last.content : []
  if (open.get(agentId) === id || blocks.some(block => 'id' in block && block.id === open.get(agentId))) return false
  open.set(agentId, id)
  batchesToWatch -= 1
  return true
}
