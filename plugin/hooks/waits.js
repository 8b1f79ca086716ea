// Decides for register.js whether a call must wait for Python's answer, by the terms that Python has sent.

/** @typedef {import('./resident.js').Terms} Terms */

// The pattern for commands takes quadratic time at worst, so a longer command goes to Python untested.
const LONGEST_TESTED_COMMAND = 2000

/** @param {Terms} terms @param {string} tool */
export function isRoutedTool(terms, tool) {
  return new RegExp(terms.before).test(tool)
}

/**
 * Returns false if Python is sure to let this call pass.
 * @param {Terms} terms @param {string} tool @param {unknown} input @param {string} [folder] Where it runs.
 */
export function mayBeRouted(terms, tool, input, folder) {
  const words = terms.commands[tool]
  const command = /** @type {{command?: unknown}} */ (input)?.command
  if (!isRoutedTool(terms, tool)) return false
  if (words === undefined || typeof command !== 'string' || command.length > LONGEST_TESTED_COMMAND) return true
  if (folder && terms.folders && new RegExp(terms.folders).test(folder)) return true
  return new RegExp(words).test(command.replace(new RegExp(terms.ignored, 'g'), ''))
}

/**
 * Returns whether Python may have something to say about a call that has succeeded. A shell's output matters
 * only if Python has judged its command. That of a rewritten one matters only if it may show that the command
 * could not run, while a pipe hid its status.
 * @param {Terms} terms @param {string} tool
 * @param {import('./resident.js').Answer | undefined} answer What Python said before the call.
 * @param {string} [output]
 */
export function mayGetAdvice(terms, tool, answer, output = '') {
  if (answer?.rewrittenCommand) return new RegExp(terms.obstacles).test(output.toLowerCase())
  return new RegExp(terms.after).test(tool) || (Boolean(answer) && tool in terms.commands)
}
