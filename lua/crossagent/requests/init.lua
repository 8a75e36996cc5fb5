--- Sends a request. Its review comes back as an event.
local notice = require("crossagent.ui.notice")

local M = {}

---@class crossagent.Ask
---@field message string
---@field reply? boolean Whether it continues a topic.
---@field selection? crossagent.Selection
---@field kind? string
---@field peer? string
---@field pane? string
---@field panel? string
---@field topic? string
---@field diff? string
---@field whole? string
---@field task? string
---@field cwd? string
---@field unsaved? string[]
---@field buffers? crossagent.Buffer[]

--- The `name=value` words that each command takes before its message.
M.settings = {
  PairDiscuss = { "kind", "peer", "pane", "panel", "topic", "diff", "whole", "task" },
  PairReply = { "peer", "pane", "panel", "topic", "diff", "whole" },
}

--- Split a command's arguments into its leading settings and its message.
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
    ask[key] = value
    text = rest
  end
end

--- Return the topic of the escalation at the cursor, or of the review or the log that is open.
---@return crossagent.WindowSubject?
function M.visible_topic()
  local source = require("crossagent.escalations").at_cursor()[1]
  local log = require("crossagent.review.log").topic_at_cursor()
  if not source and not (log and vim.fn.bufname() == "crossagent://log") then
    source = require("crossagent.review").visible_page()
  end
  return source and source.topic and { cwd = source.worktree, topic = source.topic } or log
end

--- Return the files of all buffers with unsaved changes, including hidden ones.
---@return string[]
function M.unsaved_files()
  local files = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do -- getbufinfo() would also list every sign.
    local name = vim.api.nvim_buf_get_name(buf)
    if vim.bo[buf].modified and vim.bo[buf].buftype == "" and name:sub(1, 1) == "/" then
      table.insert(files, vim.uv.fs_realpath(name) or name)
    end
  end
  return files
end

--- Add to a request what the host must know of the buffers as they are now.
---@param ask crossagent.Ask
function M.add_buffers(ask)
  ask.unsaved = M.unsaved_files()
  if ask.reply or ask.topic then -- An earlier round may have sent a selection.
    ask.buffers = require("crossagent.requests.buffers").to_follow()
  end
end

--- Show that a request was sent, and open its review window.
---@param event { notice: string?, is_warning: boolean, subject: crossagent.WindowSubject }
local function on_sent(event)
  if event.notice then
    (event.is_warning and notice.warn or notice.show)(event.notice)
  end
  require("crossagent.review").offer(event.subject)
end

---@param ask crossagent.Ask
---@param on_success? fun()
function M.send(ask, on_success)
  M.add_buffers(ask)
  require("crossagent.peers").call("discuss", ask, function(event)
    if on_success then
      on_success()
    end
    on_sent(event)
  end)
end

--- Send a failed request again: that one, else the one in the review window, else the user's latest.
---@param id? string
function M.retry(id)
  local page = require("crossagent.review").visible_page()
  local failed = not id and page and page.status == "failed" and { cwd = page.worktree, id = page.id }
  require("crossagent.host").call("retry", failed or { id = id }, on_sent)
end

return M
