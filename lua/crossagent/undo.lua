--- Ties an applied finding to its edit: undo brings the finding back, and redo applies it again.
local host = require("crossagent.host")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

---@class crossagent.Applied
---@field finding crossagent.Finding
---@field steps table<integer, { before: integer, after: integer }> By buffer, its places in the undo tree.
---@field stands boolean
---@field saved boolean

local applied = {} ---@type table<string, crossagent.Applied>
local watched = {} ---@type table<integer, true>

---@param buf integer
---@return integer
local function place(buf)
  return api.nvim_buf_call(buf, vim.fn.changenr)
end

---@param buf integer
local function end_step(buf)
  api.nvim_buf_call(buf, function()
    vim.go.undolevels = vim.go.undolevels -- see :help undo-close-block
  end)
end

--- Undo or redo the fix in each buffer where nothing else would go with it, and tell the store.
---@param fix crossagent.Applied
---@param stands boolean
local function set(fix, stands)
  fix.stands, fix.saved = stands, false
  local is_partial = false
  for buf, step in pairs(fix.steps) do
    local now = api.nvim_buf_is_loaded(buf) and place(buf)
    if now == (stands and step.before or step.after) then
      api.nvim_buf_call(buf, function()
        vim.cmd("silent undo " .. (stands and step.after or step.before))
      end)
    elseif now and not stands and now > step.after then
      is_partial = true
    end
  end
  local about = { cwd = fix.finding.worktree, id = fix.finding.id, state = stands and "applied" or nil }
  host.call(stands and "resolve" or "reopen", about, function()
    local rest = is_partial and "; a part stays in a file that was edited since" or ""
    notice.tell(stands and "applied again" or "the finding is open again" .. rest)
  end)
end

---@param buf integer
local function follow(buf)
  local now = api.nvim_buf_is_loaded(buf) and place(buf)
  for _, fix in pairs(applied) do
    local step = now and fix.steps[buf]
    -- A later number alone does not show a redo: it may be on another branch of the tree.
    if step and (fix.stands and now < step.after or not fix.stands and now == step.after) then
      set(fix, not fix.stands)
    end
  end
end

--- After :edit! or :bdelete!, a fix that was never saved is gone.
---@param buf integer
local function forget(buf)
  watched[buf] = nil
  for key, fix in pairs(applied) do
    if fix.steps[buf] then
      fix.steps[buf], applied[key] = nil, nil
      if fix.stands and not fix.saved then
        set(fix, false)
      end
    end
  end
end

---@param buf integer
local function watch(buf)
  if watched[buf] then
    return
  end
  watched[buf] = true
  local is_due = false
  api.nvim_buf_attach(buf, false, {
    on_lines = function()
      if not is_due then
        is_due = true
        vim.schedule(function()
          is_due = false
          follow(buf)
        end)
      end
    end,
    on_reload = function() end, -- without it, an agent's edit to the file would detach
    on_detach = vim.schedule_wrap(function()
      forget(buf)
    end),
  })
end

api.nvim_create_autocmd("BufWritePost", {
  group = "crossagent",
  callback = function(event)
    for _, fix in pairs(applied) do
      fix.saved = fix.saved or fix.steps[event.buf] ~= nil
    end
  end,
})

--- Make `edit` one undo step in each buffer.
---@param finding crossagent.Finding
---@param buffers integer[]
---@param edit fun()
function M.as_one(finding, buffers, edit)
  local steps = {}
  for _, buf in ipairs(buffers) do
    end_step(buf)
    steps[buf] = { before = place(buf) }
  end
  edit()
  for _, buf in ipairs(buffers) do
    end_step(buf)
    steps[buf].after = place(buf)
    watch(buf)
  end
  applied[finding.key] = { finding = finding, steps = steps, stands = true, saved = false }
end

--- Undo a finding's fix, if that is the last edit in each of its buffers.
---@param key? string
---@return boolean undone
function M.take_back(key)
  local fix = applied[key]
  if not (fix and fix.stands) then
    return false
  end
  for buf, step in pairs(fix.steps) do
    if not api.nvim_buf_is_loaded(buf) or place(buf) ~= step.after then
      return false
    end
  end
  set(fix, false)
  return true
end

return M
