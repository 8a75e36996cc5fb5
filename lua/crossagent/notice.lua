--- Messages. None stops the typist at the hit-enter prompt, which one of more than a line would.
local api = vim.api

local M = {}

local waiting = {} ---@type table<string, true> One cause can fail several calls; it is shown once.
local toast ---@type integer?

local function close_toast()
  if toast and api.nvim_win_is_valid(toast) then
    pcall(api.nvim_win_close, toast, true) -- not from the command-line window
  end
end

--- Shows the text over the bottom of the screen, until the next key.
---@param text string
---@param level integer
local function open_toast(text, level)
  local scratch_buffer = require("crossagent.scratch_buffer")
  local buf, group = scratch_buffer.create(), level == vim.log.levels.ERROR and "ErrorMsg" or "WarningMsg"
  local lines = vim.tbl_map(function(line)
    return { { line, group } }
  end, require("crossagent.text").wrap(text, vim.o.columns))
  scratch_buffer.draw(buf, lines)
  local place = { relative = "editor", anchor = "SW", row = vim.o.lines, col = 0, width = vim.o.columns }
  local quiet = { height = #lines, style = "minimal", border = "none", focusable = false, noautocmd = true }
  quiet.zindex = 210 -- over the command line
  toast = api.nvim_open_win(buf, false, vim.tbl_extend("error", place, quiet))
  vim.wo[toast][0].winhighlight = "NormalFloat:Normal"
  local listener, opened = api.nvim_create_namespace("crossagent.toast"), toast
  vim.on_key(function()
    vim.on_key(nil, listener)
    vim.schedule(function()
      if toast == opened then
        close_toast()
        vim.cmd.redraw()
      end
    end)
  end, listener)
end

---@return boolean
local function has_notifier_plugin()
  return not debug.getinfo(vim.notify, "S").source:find("vim/_")
end

---@param text string
---@param level integer
---@param whole boolean
local function show(text, level, whole)
  text = "crossagent: " .. text:gsub("%s*\n%s*", " ")
  if waiting[text] then
    return
  end
  waiting[text] = true
  local function notify()
    if vim.fn.getcmdtype() ~= "" then -- a message would overwrite what is being typed
      api.nvim_create_autocmd("CmdlineLeave", { once = true, callback = vim.schedule_wrap(notify) })
      return
    end
    waiting[text] = nil
    close_toast()
    local line = require("crossagent.text").fit(text, vim.v.echospace)
    if whole and has_notifier_plugin() then
      line = text
    elseif whole and line ~= text then
      pcall(open_toast, text, level)
    end
    vim.cmd.redraw() -- two messages with no redraw between them raise the prompt too
    vim.notify(line, level, { title = "crossagent" })
  end
  vim.schedule(notify)
end

--- Cut to one screen line.
---@param text string
---@param level? integer
function M.tell(text, level)
  show(text, level or vim.log.levels.INFO, false)
end

--- Shown whole.
---@param text string
function M.warn(text)
  show(text, vim.log.levels.WARN, true)
end

--- Shown whole, as the remedy comes last.
---@param text string
function M.error(text)
  show(text, vim.log.levels.ERROR, true)
end

--- Run `act`. An error in it, such as no room for a window, becomes a message and no traceback.
---@param act function
---@return boolean succeeded
function M.guard(act, ...)
  local succeeded, fault = pcall(act, ...)
  if not succeeded then
    local line = tostring(fault):match("[^\n]*")
    M.error(line:match("E%d+:.*") or line .. ". Run :checkhealth crossagent.")
  end
  return succeeded
end

return M
