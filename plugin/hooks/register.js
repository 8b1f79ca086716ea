// Turns Claude Code's tool events into the payloads of its command hooks. Python decides everything.

import { endEarlierBatches, forgetBatches, noteAnswer } from './batches.js'
import { ask, begin, leave, liveTerms, tell, verdictOn } from './resident.js'
import { isRoutedTool, mayBeRouted, mayGetAdvice } from './waits.js'

/** @typedef {import('./resident.js').Host} Host */

/**
 * @typedef {object} Call
 * @property {string | undefined} agentId
 * @property {{tool_name: string, tool_input: unknown, tool_use_id: string}} payload
 * @property {import('./resident.js').Answer} [answer]
 * @property {boolean} [hasRun]
 * @property {boolean} [isRefused]
 */

// These are judged once the host has validated their input, as a command hook would be. Only a list of
// names is matched for free: with a pattern, or a hook on each batch, every call would pay a millisecond more.
const EDITORS = /** @type {const} */ (['Edit', 'Write', 'NotebookEdit'])

const LONGEST_TOLD_OUTPUT = 4000

/** @type {Map<string, Call>} */
const running = new Map()
/** @type {object | undefined} */
let session

/** @param {Host} $ */
async function locate($) {
  const [id, info, cwd] = await Promise.all([$.session.id(), $.session.info(), $.session.cwd()])
  session = { session_id: id, transcript_path: info.transcriptPath, cwd }
}

/** @param {Call} call */
function payloadOf(call) {
  return { ...session, agent_id: call.agentId, ...call.payload }
}

/** @param {Host} $ @param {string} event @param {Call} call @param {object} more */
async function askAbout($, event, call, more) {
  const id = call.payload.tool_use_id
  const endBatch = () => tell($, 'PostToolBatch', { ...session, agent_id: call.agentId })
  await Promise.all([endEarlierBatches($, call.agentId, id, endBatch), locate($)])
  const answer = await ask($, event, { ...payloadOf(call), ...more })
  if (Object.keys(answer).length) noteAnswer(call.agentId, id)
  return answer
}

/**
 * Returns why the call is redirected, if it is.
 * @param {Host} $ @param {Call} call @param {() => Promise<{decision?: string}>} getVerdict
 */
async function propose($, call, getVerdict) {
  const terms = await liveTerms($)
  const { tool_name: tool, tool_input: input } = call.payload
  if (!terms || !isRoutedTool(terms, tool)) return undefined
  const verdict = mayBeRouted(terms, tool, input) ? await getVerdict() : undefined
  call.isRefused ||= verdict?.decision === 'deny'
  if (verdict && !call.isRefused) call.answer = await askAbout($, 'PreToolUse', call, { verdict })
  else tell($, 'Passed', payloadOf(call))
  return call.answer?.permissionDecisionReason
}

/**
 * @param {Host} $ @param {Call} call @param {import('claude-code').ToolCallResult} done
 * @returns {Promise<import('./resident.js').Answer>}
 */
async function report($, call, done) {
  const terms = await liveTerms($)
  const tool = call.payload.tool_name
  // A refusal comes back as an error too. Under managed settings we hear of no failure, and go by whether
  // anyone could have been asked.
  const isFailure = async () =>
    call.hasRun || (await verdictOn($, { tool, input: call.payload.tool_input })).decision === 'allow'
  if (done.isError && !call.isRefused && (await isFailure())) {
    return askAbout($, 'PostToolUseFailure', call, { error: done.text })
  }
  if (done.isError || done.deny !== undefined) {
    const isRefusal = call.isRefused || !done.isError
    return askAbout($, 'Unfinished', call, { error: done.deny ?? done.text, is_refusal: isRefusal })
  }
  if (terms && mayGetAdvice(terms, tool, Boolean(call.answer))) {
    return askAbout($, 'PostToolUse', call, { tool_response: tool.startsWith('mcp__') ? done.result : done.text })
  }
  // A short output may show that a replacement could not run, where a pipe has hidden its status.
  const isShort = tool === 'Bash' && (done.text?.length ?? 0) <= LONGEST_TOLD_OUTPUT
  tell($, 'PostToolUse', { ...payloadOf(call), tool_response: isShort ? done.text : undefined })
  return {}
}

/** @param {import('claude-code').On} on */
export function register(on) {
  on('session.start', async ($, e, next) => {
    await begin($)
    return next(e)
  }).catch(($, e, next) => next(e))

  // The host ends our process before it ends the session, so what is queued must be stored by now.
  on('turn.complete', async ($, e, next) => {
    if (session && !e.agentId) await ask($, 'Sync', {})
    return next(e)
  }).catch(($, e, next) => next(e))

  on('session.end', async ($, e, next) => {
    session = undefined
    forgetBatches()
    if (e.reason === 'unload') await leave($)
    return next(e)
  }).catch(($, e, next) => next(e))

  // Here the host has validated the call, and its rules and other hooks have spoken. We can only add a denial.
  on('tool.check', { tool: EDITORS }, async ($, e, next) => {
    const verdict = await next(e)
    const call = running.get(e.tool_use_id ?? '')
    if (!call || call.answer) return verdict
    call.payload.tool_input = e.input
    call.isRefused = verdict.decision === 'deny'
    const reason = await propose($, call, async () => verdict)
    return reason ? { decision: 'deny', reason } : verdict
  }).catch(($, e, next) => next(e))

  on('classic.PostToolUseFailure', ($, e, next) => {
    const call = running.get(e.tool_use_id)
    if (call) call.hasRun = true
    return next(e)
  }).catch(($, e, next) => next(e))

  on('tool.call', async ($, e, next) => {
    const { tool, tool_use_id: id, agentId, ...input } = e
    if (!(await liveTerms($))) return next(e)
    if (!session) await locate($)
    /** @type {Call} */
    const call = { agentId, payload: { tool_name: tool, tool_input: input, tool_use_id: id } }
    const isEditor = EDITORS.some(name => name === tool)
    const reason = isEditor ? undefined : await propose($, call, () => verdictOn($, { tool, input }))
    if (reason) return { deny: reason }

    running.set(id, call)
    const done = await next(e).finally(() => running.delete(id))
    // The host's own words for our denial would read as a refusal of permission.
    if (call.answer?.permissionDecisionReason) return { deny: call.answer.permissionDecisionReason }
    call.isRefused ||= next.signal.aborted
    const after = await report($, call, done)
    if (done.deny !== undefined) return done
    const ours = [call.answer?.additionalContext, after.additionalContext].flatMap(text => text || [])
    const context = [...(done.context ?? []), ...ours]
    if (after.updatedToolOutput !== undefined) return { result: after.updatedToolOutput, context }
    return ours.length ? { ...done, context } : done
  }).catch(($, e, next) => next(e))
}
