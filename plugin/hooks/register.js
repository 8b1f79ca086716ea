// The mod's entry point. It turns Claude Code's tool events into the payloads that a command hook would get,
// sends them to the Python process, and applies the answers. Python makes every decision on a call.

import { endEarlierBatches, forgetBatches, noteAnswer } from './batches.js'
import { ask, begin, leave, liveTerms, tell, verdictOn } from './resident.js'
import { isRoutedTool, mayBeRouted, mayGetAdvice } from './waits.js'

/** @typedef {import('./resident.js').Host} Host */

/**
 * One tool call, from when it is proposed until it ends.
 * @typedef {object} Call
 * @property {string | undefined} agentId
 * @property {{tool_name: string, tool_input: unknown, tool_use_id: string}} payload
 * @property {import('./resident.js').Answer} [answer] What Python said before the call, if it was asked.
 * @property {boolean} [hasRun] The host has reported that the tool ran and failed.
 * @property {boolean} [isRefused] A permission rule, a hook or the user has stopped the call.
 */

// Calls to these tools are judged once the host has validated their input, as they would be by a command hook.
// The host matches a list of names for free. With a pattern, or a hook on each batch, every call would take a
// millisecond longer.
const EDITORS = /** @type {const} */ (['Edit', 'Write', 'NotebookEdit'])

const LONGEST_TOLD_OUTPUT = 4000
// Python is sent only the two ends of a longer text, so that a call of any size fits in a line and is judged.
const LONGEST_SENT_TEXT = 200_000

/** @type {Map<string, Call>} */
const running = new Map()
/** @type {{session_id: string, transcript_path?: string, cwd: string} | undefined} */
let session
// Whether we hear the host's verdict on every call, and can therefore hand any call to its prompt.
let hearsEveryVerdict = false
// The names of the session's mods. Python rewrites no call that another one may watch.
/** @type {Set<string>} */
const mods = new Set()

/**
 * Renews the fields that every payload has: the session, its transcript and the current folder.
 * @param {Host} $
 */
async function locate($) {
  const [id, info, cwd] = await Promise.all([$.session.id(), $.session.info(), $.session.cwd()])
  session = { session_id: id, transcript_path: info.transcriptPath, cwd }
}

/**
 * Renews the current folder. Each question to the host adds to a rewrite's delay, so the other fields are
 * renewed only if the folder has changed, or after the end of a session.
 * @param {Host} $
 */
async function relocate($) {
  if (!session || session.cwd !== (await $.session.cwd())) await locate($)
}

/** @param {Call} call */
function payloadOf(call) {
  const input = Object.entries(call.payload.tool_input ?? {}).map(([key, value]) => [key, shortened(value)])
  return { ...session, agent_id: call.agentId, ...call.payload, tool_input: Object.fromEntries(input) }
}

/** @param {unknown} value */
function shortened(value) {
  if (typeof value !== 'string' || value.length <= LONGEST_SENT_TEXT) return value
  return value.slice(0, LONGEST_SENT_TEXT / 2) + value.slice(-LONGEST_SENT_TEXT / 2)
}

/** @param {string} tool */
function isEditor(tool) {
  return EDITORS.some(name => name === tool)
}

/**
 * Returns the reason why Python has stopped a call, if it has.
 * @param {Call} call
 */
function denialOf(call) {
  return call.answer?.permissionDecision === 'deny' ? call.answer.permissionDecisionReason : undefined
}

/**
 * Returns the host's verdict on a call, made stricter by Python's answer. It is never made milder.
 * @param {Call | undefined} call @param {import('claude-code').ToolCheckResult} verdict
 * @returns {import('claude-code').ToolCheckResult}
 */
function tightened(call, verdict) {
  const decision = call?.answer?.permissionDecision
  if (!call || !decision || verdict.decision === 'deny') return verdict
  return { decision, reason: call.answer?.permissionDecisionReason }
}

/**
 * Returns Python's answer to an event about a call, after telling it of the batches that have ended.
 * @param {Host} $ @param {string} event @param {Call} call @param {object} more
 */
async function askAbout($, event, call, more) {
  const id = call.payload.tool_use_id
  const endBatch = () => tell($, 'PostToolBatch', { ...session, agent_id: call.agentId })
  await Promise.all([endEarlierBatches($, call.agentId, id, endBatch), relocate($)])
  const answer = await ask($, event, { ...payloadOf(call), ...more })
  // A rewrite leaves no job that waits for a repeat, so it needs no watch on the batches.
  if (Object.keys(answer).length && !answer.rewrittenCommand) noteAnswer(call.agentId, id)
  return answer
}

/**
 * Shows Python a call before it runs, and keeps its answer in the call.
 * @param {Host} $ @param {Call} call @param {() => Promise<{decision?: string}>} getVerdict
 */
async function propose($, call, getVerdict) {
  const terms = await liveTerms($)
  const { tool_name: tool, tool_input: input } = call.payload
  if (!terms || !isRoutedTool(terms, tool)) return
  const verdict = mayBeRouted(terms, tool, input, session?.cwd) ? await getVerdict() : undefined
  call.isRefused ||= verdict?.decision === 'deny'
  const more = { verdict, can_prompt: hearsEveryVerdict || isEditor(tool), mods: [...mods] }
  if (verdict && !call.isRefused) call.answer = await askAbout($, 'PreToolUse', call, more)
  else tell($, 'Passed', payloadOf(call))
}

/**
 * Tells Python how a call has ended, and returns its advice, if it has any.
 * @param {Host} $ @param {Call} call @param {import('claude-code').ToolCallResult} done
 * @returns {Promise<import('./resident.js').Answer>}
 */
async function report($, call, done) {
  const terms = await liveTerms($)
  const tool = call.payload.tool_name
  // A refusal comes back as an error too. Under managed settings the host sends us no event for a failure, so
  // we treat an error as one if the call was allowed outright and nobody could have refused it.
  const isFailure = async () =>
    call.hasRun || (await verdictOn($, { tool, input: call.payload.tool_input })).decision === 'allow'
  if (done.isError && !call.isRefused && (await isFailure())) {
    return askAbout($, 'PostToolUseFailure', call, { error: done.text })
  }
  if (done.isError || done.deny !== undefined) {
    const isRefusal = call.isRefused || !done.isError
    return askAbout($, 'Unfinished', call, { error: done.deny ?? done.text, is_refusal: isRefusal })
  }
  if (terms && mayGetAdvice(terms, tool, call.answer, done.text)) {
    return askAbout($, 'PostToolUse', call, { tool_response: tool.startsWith('mcp__') ? done.result : done.text })
  }
  // A short output may show that a program that we suggested could not run, where a pipe hides its status.
  const isShort = tool === 'Bash' && (done.text?.length ?? 0) <= LONGEST_TOLD_OUTPUT
  tell($, 'PostToolUse', { ...payloadOf(call), tool_response: isShort ? done.text : undefined })
  return {}
}

/** @param {import('claude-code').On} on */
export function register(on) {
  on('engine.create', ($, e, next) => {
    e.plugins.forEach(name => mods.add(name))
    return next(e)
  })

  on('session.start', async ($, e, next) => {
    await begin($)
    // A hook on every verdict takes a millisecond of each call, so only a config with an asking rule gets one.
    if ((await liveTerms($))?.asks) {
      on('tool.check', async (_, checked, check) => {
        const verdict = await check(checked)
        return isEditor(checked.tool) ? verdict : tightened(running.get(checked.tool_use_id ?? ''), verdict)
      }).catch((_, checked, check) => check(checked))
      hearsEveryVerdict = true
    }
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

  // Here the host has validated the call, and its rules and other hooks have spoken. We can only tighten that.
  on('tool.check', { tool: EDITORS }, async ($, e, next) => {
    const verdict = await next(e)
    const call = running.get(e.tool_use_id ?? '')
    if (!call || call.answer) return verdict
    call.payload.tool_input = e.input
    call.isRefused = verdict.decision === 'deny'
    await propose($, call, async () => verdict)
    return tightened(call, verdict)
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
    if (!isEditor(tool)) await propose($, call, () => verdictOn($, { tool, input }))
    const denial = denialOf(call)
    if (denial) return { deny: denial }

    const command = call.answer?.rewrittenCommand
    if (command) call.payload.tool_input = { ...input, command }
    running.set(id, call)
    // The host's rules, prompt and sandbox all come after this, so they judge the command that will run.
    const done = await next(command && e.tool === 'Bash' ? { ...e, command } : e).finally(() => running.delete(id))
    // The host's own words for our denial would read as a refusal of permission.
    const denialOfEdit = denialOf(call)
    if (denialOfEdit) return { deny: denialOfEdit }
    // After our question, an error of a call that has not run is the user's No.
    call.isRefused ||= call.answer?.permissionDecision === 'ask' && Boolean(done.isError) && !call.hasRun
    call.isRefused ||= next.signal.aborted
    const after = await report($, call, done)
    const ours = [call.answer?.additionalContext, after.additionalContext].flatMap(text => text || [])
    if (done.deny !== undefined) return command ? { deny: [done.deny, ...ours].join('\n') } : done
    const context = [...(done.context ?? []), ...ours]
    if (after.updatedToolOutput !== undefined) return { result: after.updatedToolOutput, context }
    return ours.length ? { ...done, context } : done
  }).catch(($, e, next) => next(e))
}
