// Written by `crossagent setup --hooks`; `crossagent setup --undo` removes it.
// It reminds an agent that pairs to get its changes reviewed.
import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = HOOK_COMMAND

// Resolves to the hook's text, or to undefined if it has none or fails.
function ask(event, session, cwd) {
  return new Promise((resolve, reject) => {
    const hook = execFile(PROGRAM, [...ARGUMENTS, event], { timeout: HOOK_TIMEOUT }, (error, output) =>
      error ? reject(error) : resolve(output),
    )
    hook.stdin.on("error", reject)
    hook.stdin.end(JSON.stringify({ session_id: session, cwd }))
  })
    .then((output) => JSON.parse(output).text)
    .catch(() => undefined)
}

export const Crossagent = async ({ client, directory }) => {
  const lastPrompts = new Map() // by session

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const isFirst = !lastPrompts.has(sessionID)
      lastPrompts.set(sessionID, message)
      const text = isFirst && parts.length > 0 && (await ask("start", sessionID, directory))
      if (!text) return
      const id = `${parts.at(-1).id}x` // parts are sorted by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    event: async ({ event }) => {
      if (event.type !== "session.idle") return
      const id = event.properties.sessionID
      const text = lastPrompts.has(id) && (await ask("end", id, directory))
      if (!text) return
      // Without these, the turn would go on with the default agent and model.
      const { agent, model } = lastPrompts.get(id)
      const parts = [{ type: "text", text, metadata: { crossagent: true } }]
      await client.session
        .promptAsync({ path: { id }, body: { agent, model, variant: model.variant, parts } })
        .catch(() => {})
    },
  }
}
