--- A buffer to write a request in, beside what will be sent.
local host = require("crossagent.host")
local markdown = require("crossagent.markdown")
local scratch_buffer = require("crossagent.scratch_buffer")

local api = vim.api

local M = {}

local SETTLE_MS = 300
local SIDE_BY_SIDE = 140 -- columns

local draft = "" -- kept until it is sent, so closing the window or a refusal loses nothing
local close = function() end

---@param preview integer
---@param ask crossagent.Ask
local function show_preview(preview, ask)
  local function show(pages)
    scratch_buffer.write(preview, pages)
  end
  host.call("preview", ask, show, function(fault)
    show({ "Nothing can be sent: " .. fault.message })
  end)
end

---@param ask crossagent.Ask
function M.open(ask)
  close()
  ask.cwd, ask.unsaved =
    ask.cwd or require("crossagent.worktree").of(), require("crossagent.discuss").unsaved()
  local origin = api.nvim_get_current_win()
  local message, preview = api.nvim_create_buf(false, true), scratch_buffer.create("preview")
  scratch_buffer.name(message, "message")
  api.nvim_buf_set_lines(message, 0, -1, true, vim.split(ask.message ~= "" and ask.message or draft, "\n"))
  vim.bo[message].buftype, vim.bo[message].bufhidden, vim.bo[message].modified = "acwrite", "wipe", false

  vim.b[message].crossagent_worktree, vim.b[preview].crossagent_worktree = ask.cwd, ask.cwd

  vim.cmd(("botright %dsplit"):format(math.max(8, math.floor(vim.o.lines * 0.7))))
  markdown.show(preview, "%#CrossagentTitle# What will be sent %#CrossagentMuted# after redaction")
  vim.cmd(vim.o.columns >= SIDE_BY_SIDE and "leftabove vsplit" or "leftabove 5split")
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
    local inside = vim.list_contains({ message, preview }, api.nvim_get_current_buf())
    for _, buf in ipairs({ message, preview }) do
      if api.nvim_buf_is_valid(buf) then
        api.nvim_buf_delete(buf, { force = true })
      end
    end
    if inside and api.nvim_win_is_valid(origin) then
      api.nvim_set_current_win(origin)
    end
  end
  close = close_this

  local function read()
    draft = vim.trim(table.concat(api.nvim_buf_get_lines(message, 0, -1, true), "\n"))
    ask.message = draft
  end
  local function on(events, callback)
    api.nvim_create_autocmd(events, { buffer = message, callback = callback })
  end
  on({ "TextChanged", "TextChangedI" }, function()
    read()
    timer:start(
      SETTLE_MS,
      0,
      vim.schedule_wrap(function()
        show_preview(preview, ask)
      end)
    )
  end)
  local focused = true
  on({ "WinEnter", "WinLeave" }, function(event)
    focused = event.event == "WinEnter"
  end)
  on("BufWriteCmd", function()
    read()
    vim.bo[message].modified = false
    if not focused then -- a :wall in another window must not send half a message
      return
    end
    require("crossagent.discuss").send(ask, function()
      draft = ""
      close_this()
    end)
  end)
  on("BufWipeout", vim.schedule_wrap(close_this))
  read()
  show_preview(preview, ask)
end

return M
