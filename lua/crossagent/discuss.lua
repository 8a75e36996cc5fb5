--- Sends a request. Its review comes back as an event.
local notice = require("crossagent.notice")

local M = {}

---@class crossagent.Ask
---@field message string
---@field reply? boolean Continue a topic.
---@field selection? crossagent.Selection
---@field kind? string
---@field peer? string
---@field pane? string
---@field panel? string
---@field topic? string
---@field diff? string
---@field task? string
---@field cwd? string
---@field unsaved? string[]

--- The `name=value` words that each command takes before its message.
M.settings = {
  PairDiscuss = { "kind", "peer", "pane", "panel", "topic", "diff", "task" },
  PairReply = { "peer", "pane", "panel", "topic", "diff" },
}

---@param name string
---@param text string
---@return crossagent.Ask
function M.parse(name, text)
  local ask = { reply = name == "PairReply" }
  while true do
    local key, value, rest = text:match('^%s*(%l+)="([^"]*)"(.*)$')
    if not key then
      key, value, rest = text:match("^%s*(%l+)=(%S*)(.*)$")
    end
    if not vim.list_contains(M.settings[name], key) then
      ask.message = vim.trim(text)
      return ask
    end
    ask[key], text = value, rest
  end
end

--- That of the escalation at the cursor, or of the review or the log that is open.
---@return crossagent.Shown?
function M.topic_on_show()
  local about = require("crossagent.escalations").at_cursor()[1]
  local log = require("crossagent.log").on_show()
  if not about and not (log and vim.fn.bufname() == "crossagent://log") then
    about = require("crossagent.review").on_show()
  end
  return about and about.topic and { cwd = about.worktree, topic = about.topic } or log
end

--- The files of all buffers with unsaved changes, hidden ones too.
---@return string[]
function M.unsaved()
  local files = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do -- getbufinfo() would list every sign
    local name = vim.api.nvim_buf_get_name(buf)
    if vim.bo[buf].modified and vim.bo[buf].buftype == "" and name:sub(1, 1) == "/" then
      table.insert(files, vim.uv.fs_realpath(name) or name)
    end
  end
  return files
end

---@param event { notice: string?, grave: boolean, about: crossagent.Shown }
local function on_sent(event)
  if event.notice then
    (event.grave and notice.warn or notice.tell)(event.notice)
  end
  require("crossagent.review").offer(event.about)
end

---@param ask crossagent.Ask
---@param sent? fun()
function M.send(ask, sent)
  ask.unsaved = M.unsaved()
  require("crossagent.peers").call("discuss", ask, function(event)
    if sent then
      sent()
    end
    on_sent(event)
  end)
end

--- That review, else the failed one on show, else the user's latest failure.
---@param id? string
function M.retry(id)
  local page = require("crossagent.review").on_show()
  local failed = not id and page and page.status == "failed" and { cwd = page.worktree, id = page.id }
  require("crossagent.host").call("retry", failed or { id = id }, on_sent)
end

return M
