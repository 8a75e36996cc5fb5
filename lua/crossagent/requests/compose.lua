--- Opens a buffer to write a request in, beside a preview of what will be sent.
local host = require("crossagent.host")
local markdown = require("crossagent.ui.markdown")
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

local M = {}

local DEBOUNCE_MS = 300
local SIDE_BY_SIDE_COLUMNS = 140

local draft = "" -- It is kept until it is sent, so that closing the window or a refusal loses nothing.
local close = function() end

--- Write what this request would send into the preview buffer.
---@param preview integer
---@param ask crossagent.Ask
local function show_preview(preview, ask)
  local function show(lines)
    scratch_buffer.write(preview, lines)
  end
  host.call("preview", ask, show, function(failure)
    show({ "Nothing can be sent: " .. failure.message })
  end)
end

--- Open the message buffer and its preview. Writing the buffer sends the request.
---@param ask crossagent.Ask
function M.open(ask)
  close()
  ask.cwd = ask.cwd or require("crossagent.worktree").of()
  require("crossagent.requests").add_buffers(ask)
  local previous_win = api.nvim_get_current_win()
  local message = api.nvim_create_buf(false, true)
  local preview = scratch_buffer.create("preview")
  scratch_buffer.name(message, "message")
  api.nvim_buf_set_lines(message, 0, -1, true, vim.split(ask.message ~= "" and ask.message or draft, "\n"))
  vim.bo[message].buftype = "acwrite"
  vim.bo[message].bufhidden = "wipe"
  vim.bo[message].modified = false

  vim.b[message].crossagent_worktree = ask.cwd
  vim.b[preview].crossagent_worktree = ask.cwd

  vim.cmd(("botright %dsplit"):format(math.max(8, math.floor(vim.o.lines * 0.7))))
  markdown.show(preview, "%#CrossagentTitle# What will be sent %#CrossagentMuted# after redaction")
  vim.cmd(vim.o.columns >= SIDE_BY_SIDE_COLUMNS and "leftabove vsplit" or "leftabove 5split")
  markdown.show(
    message,
    "%#CrossagentTitle# Message %#CrossagentKey# :w%#CrossagentMuted# send %#CrossagentKey# :q!%#CrossagentMuted# close"
  )

  local timer = assert(vim.uv.new_timer())
  local function close_this()
    if timer:is_closing() then
      return
    end
    timer:close()
    local is_inside = vim.list_contains({ message, preview }, api.nvim_get_current_buf())
    for _, buf in ipairs({ message, preview }) do
      if api.nvim_buf_is_valid(buf) then
        api.nvim_buf_delete(buf, { force = true })
      end
    end
    if is_inside and api.nvim_win_is_valid(previous_win) then
      api.nvim_set_current_win(previous_win)
    end
  end
  close = close_this

  local function read_draft()
    draft = vim.trim(table.concat(api.nvim_buf_get_lines(message, 0, -1, true), "\n"))
    ask.message = draft
  end
  local function on(events, callback)
    api.nvim_create_autocmd(events, { buffer = message, callback = callback })
  end
  on({ "TextChanged", "TextChangedI" }, function()
    read_draft()
    timer:start(
      DEBOUNCE_MS,
      0,
      vim.schedule_wrap(function()
        show_preview(preview, ask)
      end)
    )
  end)
  local is_focused = true
  on({ "WinEnter", "WinLeave" }, function(event)
    is_focused = event.event == "WinEnter"
  end)
  on("BufWriteCmd", function()
    read_draft()
    vim.bo[message].modified = false
    if not is_focused then -- A :wall in another window must not send half a message.
      return
    end
    require("crossagent.requests").send(ask, function()
      draft = ""
      close_this()
    end)
  end)
  on("BufWipeout", vim.schedule_wrap(close_this))
  read_draft()
  show_preview(preview, ask)
end

return M
