--- Ties an applied finding to its edit: undo brings the finding back, and redo applies it again.
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@class crossagent.UndoStep What a fix changed in one buffer.
---@field before integer The buffer's change number before the fix.
---@field after? integer The change number after it. It is absent once undo cannot reach it.
---@field present boolean Whether the buffer has it.
---@field saved boolean Whether the file has it.

---@class crossagent.AppliedFix
---@field finding crossagent.Finding
---@field steps table<integer, crossagent.UndoStep> By buffer.
---@field is_applied boolean Whether every step is present.

local applied = {} ---@type table<string, crossagent.AppliedFix>
local watched = {} ---@type table<integer, integer> By buffer, its change number when it was last looked at.

--- Return a buffer's position in its undo tree, or nil if it is not loaded.
---@param buf integer
---@return integer?
local function change_number(buf)
  return api.nvim_buf_is_loaded(buf) and api.nvim_buf_call(buf, vim.fn.changenr) or nil
end

---@param buf integer
local function close_undo_block(buf)
  api.nvim_buf_call(buf, function()
    vim.go.undolevels = vim.go.undolevels -- See :help undo-close-block.
  end)
end

--- Return, for each change that undo can reach, whether the text has it. A lower number may be on another branch.
---@param buf integer
---@return table<integer, boolean>
local function changes_in(buf)
  local tree = vim.fn.undotree(buf)
  local parents = {}
  local is_present = {}
  local function walk(entries, parent)
    for _, entry in ipairs(entries) do
      walk(entry.alt or {}, parent)
      parents[entry.seq] = parent
      is_present[entry.seq] = false
      parent = entry.seq
    end
  end
  walk(tree.entries, 0)
  local change = tree.seq_cur
  while parents[change] do
    is_present[change] = true
    change = parents[change]
  end
  return is_present
end

--- Record the finding as applied while every step of its fix is present, and else as open.
---@param fix crossagent.AppliedFix
local function report(fix)
  local steps = vim.tbl_values(fix.steps)
  local present = #vim.tbl_filter(function(step)
    return step.present
  end, steps)
  local is_applied = present == #steps
  local remark = present > 0 and "; a part of its fix is still in one file" or ""
  if is_applied ~= fix.is_applied then
    fix.is_applied = is_applied
    local arguments =
      { cwd = fix.finding.worktree, id = fix.finding.id, state = is_applied and "applied" or nil }
    arguments.has_ui = #api.nvim_list_uis() > 0
    host.call(is_applied and "resolve" or "reopen", arguments, function()
      notice.show(is_applied and "applied again" or "the finding is open again" .. remark)
    end)
  elseif not is_applied and present > 0 then
    notice.show("only a part of the fix is there, so the finding stays open")
  end
end

--- Undo or redo the fix in each buffer where nothing else would go with it.
---@param fix crossagent.AppliedFix
---@param present boolean
local function set_present(fix, present)
  for buf, step in pairs(fix.steps) do
    if step.after and change_number(buf) == (present and step.before or step.after) then
      step.present = present
      api.nvim_buf_call(buf, function()
        vim.cmd("silent undo " .. (present and step.after or step.before))
      end)
    end
  end
  report(fix)
end

--- Repeat in a fix's other buffers an undo or a redo that was made in this one.
---@param buf integer
local function follow_undo(buf)
  local is_present = changes_in(buf)
  for _, fix in pairs(applied) do
    local step = fix.steps[buf]
    if step and is_present[step.after] == nil then
      step.after = nil
    elseif step and is_present[step.after] ~= step.present then
      step.present = not step.present
      set_present(fix, step.present)
    end
  end
end

--- Update the fixes after :edit! or :bdelete!, which leave a buffer with only what was saved.
---@param buf integer
local function revert(buf)
  for _, fix in pairs(applied) do
    local step = fix.steps[buf]
    if step and step.present ~= step.saved then
      step.present = step.saved
      step.after = nil
      set_present(fix, step.present)
    elseif step and not api.nvim_buf_is_loaded(buf) then
      step.after = nil
    end
  end
end

--- Start to look for undo and redo in a buffer.
---@param buf integer
local function watch(buf)
  local is_watched = watched[buf] ~= nil
  watched[buf] = change_number(buf)
  if is_watched or not watched[buf] then
    return
  end
  local is_due = false
  local function check_for_undo()
    local now = change_number(buf)
    is_due = false
    if now and watched[buf] and now ~= watched[buf] then -- All that is typed in one go is one change.
      watched[buf] = now
      follow_undo(buf)
    end
  end
  api.nvim_buf_attach(buf, false, {
    on_lines = function()
      if not is_due then
        is_due = true
        vim.schedule(check_for_undo)
      end
    end,
    on_reload = function() end, -- Without this, an agent's edit to the file would detach.
    on_detach = vim.schedule_wrap(function()
      watched[buf] = nil
      revert(buf)
      watch(buf)
    end),
  })
end

api.nvim_create_autocmd("BufWritePost", {
  group = "crossagent",
  callback = function(event)
    if watched[event.buf] and not vim.bo[event.buf].modified then -- Else a copy was written.
      follow_undo(event.buf)
      for _, fix in pairs(applied) do
        local step = fix.steps[event.buf] or {}
        step.saved = step.present
      end
    end
  end,
})

--- Run `edit` as one undo step in each buffer, and tie those steps to the finding.
---@param finding crossagent.Finding
---@param buffers integer[]
---@param edit fun()
function M.as_one(finding, buffers, edit)
  local steps = {}
  for _, buf in ipairs(buffers) do
    close_undo_block(buf)
    steps[buf] = { before = change_number(buf), present = true, saved = false }
  end
  edit()
  for _, buf in ipairs(buffers) do
    close_undo_block(buf)
    steps[buf].after = change_number(buf)
    watch(buf)
  end
  applied[finding.key] = { finding = finding, steps = steps, is_applied = true }
end

--- Undo a finding's fix, if that is the last edit in each of its buffers.
---@param key? string
---@return boolean undone
function M.take_back(key)
  local fix = applied[key]
  if not (fix and fix.is_applied) then
    return false
  end
  for buf, step in pairs(fix.steps) do
    if not step.after or change_number(buf) ~= step.after then
      return false
    end
  end
  set_present(fix, false)
  return true
end

return M
