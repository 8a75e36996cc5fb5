--- One-line messages.
local M = {}

local waiting = {} ---@type table<string, true> One cause can fail several calls; it is shown once.

---@param text string
---@param level integer
local function show(text, level)
  if waiting[text] then
    return
  end
  waiting[text] = true
  local function notify()
    if vim.fn.getcmdtype() ~= "" then -- a message would overwrite what is being typed
      vim.api.nvim_create_autocmd("CmdlineLeave", { once = true, callback = vim.schedule_wrap(notify) })
      return
    end
    waiting[text] = nil
    vim.cmd.redraw() -- two messages with no redraw between them raise the hit-enter prompt
    vim.notify(text, level, { title = "crossagent" })
  end
  vim.schedule(notify)
end

--- Cut to one screen line, because a longer message would stop the typist at the hit-enter prompt.
---@param text string
---@param level? integer
function M.tell(text, level)
  show(require("crossagent.text").fit("crossagent: " .. text, vim.v.echospace), level or vim.log.levels.INFO)
end

--- Shown whole, as the remedy comes last.
---@param text string
function M.error(text)
  show("crossagent: " .. text:gsub("%s*\n%s*", " "), vim.log.levels.ERROR)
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
