--- Ties an applied finding to its edit: undo brings the finding back, and redo applies it again.
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

---@class crossagent.Part What a fix changed in one buffer.
---@field before integer Its places in the undo tree.
---@field after? integer Absent once undo cannot reach it.
---@field present boolean
---@field saved boolean Whether the file has it.

---@class crossagent.Applied
---@field finding crossagent.Finding
---@field parts table<integer, crossagent.Part> By buffer.
---@field stands boolean

local applied = {} ---@type table<string, crossagent.Applied>
local followed = {} ---@type table<integer, integer> By buffer, its place in the undo tree when last seen.

---@param buf integer
---@return integer?
local function place(buf)
  return api.nvim_buf_is_loaded(buf) and api.nvim_buf_call(buf, vim.fn.changenr) or nil
end

---@param buf integer
local function end_step(buf)
  api.nvim_buf_call(buf, function()
    vim.go.undolevels = vim.go.undolevels -- see :help undo-close-block
  end)
end

--- For each change that undo can reach, whether the text has it. A lower number may be on another branch.
---@param buf integer
---@return table<integer, boolean>
local function changes_in(buf)
  local tree, parents, is_in = vim.fn.undotree(buf), {}, {}
  local function walk(entries, parent)
    for _, entry in ipairs(entries) do
      walk(entry.alt or {}, parent)
      parents[entry.seq], is_in[entry.seq], parent = parent, false, entry.seq
    end
  end
  walk(tree.entries, 0)
  local change = tree.seq_cur
  while parents[change] do
    is_in[change], change = true, parents[change]
  end
  return is_in
end

--- The finding is applied for as long as every part of its fix is there.
---@param fix crossagent.Applied
local function report(fix)
  local parts = vim.tbl_values(fix.parts)
  local present = #vim.tbl_filter(function(part)
    return part.present
  end, parts)
  local stands, rest = present == #parts, present > 0 and "; a part of its fix is still in one file" or ""
  if stands ~= fix.stands then
    fix.stands = stands
    local about = { cwd = fix.finding.worktree, id = fix.finding.id, state = stands and "applied" or nil }
    host.call(stands and "resolve" or "reopen", about, function()
      notice.tell(stands and "applied again" or "the finding is open again" .. rest)
    end)
  elseif not stands and present > 0 then
    notice.tell("only a part of the fix is there, so the finding stays open")
  end
end

--- Undo or redo the fix in each buffer where nothing else would go with it.
---@param fix crossagent.Applied
---@param present boolean
local function set(fix, present)
  for buf, part in pairs(fix.parts) do
    if part.after and place(buf) == (present and part.before or part.after) then
      part.present = present
      api.nvim_buf_call(buf, function()
        vim.cmd("silent undo " .. (present and part.after or part.before))
      end)
    end
  end
  report(fix)
end

---@param buf integer
local function follow(buf)
  local is_in = changes_in(buf)
  for _, fix in pairs(applied) do
    local part = fix.parts[buf]
    if part and is_in[part.after] == nil then
      part.after = nil
    elseif part and is_in[part.after] ~= part.present then
      part.present = not part.present
      set(fix, part.present)
    end
  end
end

--- After :edit! or :bdelete!, a buffer has only what was saved.
---@param buf integer
local function revert(buf)
  for _, fix in pairs(applied) do
    local part = fix.parts[buf]
    if part and part.present ~= part.saved then
      part.present, part.after = part.saved, nil
      set(fix, part.present)
    elseif part and not api.nvim_buf_is_loaded(buf) then
      part.after = nil
    end
  end
end

---@param buf integer
local function watch(buf)
  local is_watched = followed[buf] ~= nil
  followed[buf] = place(buf)
  if is_watched or not followed[buf] then
    return
  end
  local is_due = false
  local function settle()
    local now = place(buf)
    is_due = false
    if now and followed[buf] and now ~= followed[buf] then -- all that is typed in one go is one change
      followed[buf] = now
      follow(buf)
    end
  end
  api.nvim_buf_attach(buf, false, {
    on_lines = function()
      if not is_due then
        is_due = true
        vim.schedule(settle)
      end
    end,
    on_reload = function() end, -- without it, an agent's edit to the file would detach
    on_detach = vim.schedule_wrap(function()
      followed[buf] = nil
      revert(buf)
      watch(buf)
    end),
  })
end

api.nvim_create_autocmd("BufWritePost", {
  group = "crossagent",
  callback = function(event)
    if followed[event.buf] and not vim.bo[event.buf].modified then -- else it was a copy
      follow(event.buf)
      for _, fix in pairs(applied) do
        local part = fix.parts[event.buf] or {}
        part.saved = part.present
      end
    end
  end,
})

--- Make `edit` one undo step in each buffer.
---@param finding crossagent.Finding
---@param buffers integer[]
---@param edit fun()
function M.as_one(finding, buffers, edit)
  local parts = {}
  for _, buf in ipairs(buffers) do
    end_step(buf)
    parts[buf] = { before = place(buf), present = true, saved = false }
  end
  edit()
  for _, buf in ipairs(buffers) do
    end_step(buf)
    parts[buf].after = place(buf)
    watch(buf)
  end
  applied[finding.key] = { finding = finding, parts = parts, stands = true }
end

--- Undo a finding's fix, if that is the last edit in each of its buffers.
---@param key? string
---@return boolean undone
function M.take_back(key)
  local fix = applied[key]
  if not (fix and fix.stands) then
    return false
  end
  for buf, part in pairs(fix.parts) do
    if not part.after or place(buf) ~= part.after then
      return false
    end
  end
  set(fix, false)
  return true
end

return M
