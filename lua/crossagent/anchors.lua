--- Keeps findings and escalations on the lines that they are about. The host finds those lines in a buffer's
--- text, and an extmark holds them from then on.
local host = require("crossagent.host")

local api = vim.api

---@class crossagent.Spot
---@field id string
---@field file? string Absolute, with links resolved. Absent when there is no such file or line.
---@field buffer? integer In place of `file`, for a buffer with no name.
---@field line integer In the file as it is saved.
---@field end_line integer
---@field seen? string The code as the peer saw it. Only the host reads it.

---@class crossagent.Mark
---@field id integer
---@field holds? string The spot's `seen`, if those lines were found unchanged. Else each edit tries again.

---@class crossagent.Anchors
---@field private namespace integer
---@field private draw fun(buf: integer)
---@field private spots table<string|integer, crossagent.Spot[]>
---@field private marks table<integer, table<string, crossagent.Mark>>
local Anchors = {}
Anchors.__index = Anchors

local SETTLE_MS = 40

---@param name string
---@param draw fun(buf: integer) Called when the spots in a buffer may have changed or moved.
---@return crossagent.Anchors
function Anchors.new(name, draw)
  local namespace = api.nvim_create_namespace("crossagent.anchors." .. name)
  local self = setmetatable({ namespace = namespace, draw = draw, spots = {}, marks = {} }, Anchors)
  api.nvim_create_autocmd({ "BufReadPost", "BufFilePost", "BufWritePost", "InsertLeave" }, {
    group = "crossagent",
    callback = vim.schedule_wrap(function(event)
      self:refresh(event.buf)
    end),
  })
  return self
end

---@param spots crossagent.Spot[]
function Anchors:set(spots)
  self.spots = {}
  for _, spot in ipairs(spots) do
    local key = spot.buffer or spot.file
    if key then
      self.spots[key] = self.spots[key] or {}
      table.insert(self.spots[key], spot)
    end
  end
  require("crossagent.in_steps").run("anchors" .. self.namespace, function()
    for _, buf in ipairs(api.nvim_list_bufs()) do
      if api.nvim_buf_is_loaded(buf) then
        self:refresh(buf)
        coroutine.yield()
      end
    end
  end)
end

---@param buf integer
---@return crossagent.Spot[]
function Anchors:within(buf)
  local name = api.nvim_buf_get_name(buf)
  return self.spots[buf] or self.spots[vim.uv.fs_realpath(name) or name] or {}
end

--- A spot's first and last line in the buffer now, counted from 1.
---@param buf integer
---@param id string
---@return integer? first
---@return integer? last
function Anchors:range(buf, id)
  local mark = self.marks[buf] and self.marks[buf][id]
  local found = mark and api.nvim_buf_get_extmark_by_id(buf, self.namespace, mark.id, { details = true })
  if found and found[1] and not found[3].invalid then
    return found[1] + 1, math.max(found[1], found[3].end_row) + 1
  end
end

--- The spots on the cursor's line.
---@return crossagent.Spot[]
function Anchors:at_cursor()
  local buf, line = api.nvim_get_current_buf(), vim.fn.line(".")
  return vim.tbl_filter(function(spot)
    local first, last = self:range(buf, spot.id)
    return first ~= nil and first <= line and line <= last
  end, self:within(buf))
end

---@return integer[]
function Anchors:buffers()
  return vim.tbl_keys(self.marks)
end

---@private
---@param buf integer
function Anchors:attach(buf)
  self.marks[buf] = {}
  api.nvim_buf_clear_namespace(buf, self.namespace, 0, -1)
  local timer = assert(vim.uv.new_timer())
  local settled = vim.schedule_wrap(function()
    if not api.nvim_get_mode().mode:find("^[iR]") then -- InsertLeave follows
      self:refresh(buf)
    end
  end)
  api.nvim_buf_attach(buf, false, {
    on_lines = function()
      timer:start(SETTLE_MS, 0, settled)
    end,
    on_reload = function() -- the marks have stayed where they were while the text moved
      for _, mark in pairs(self.marks[buf]) do
        mark.holds = nil
      end
      timer:start(0, 0, settled)
    end,
    on_detach = function()
      timer:close()
      self.marks[buf] = nil
    end,
  })
end

---@private
---@param buf integer
---@param spots crossagent.Spot[]
function Anchors:place(buf, spots)
  local tick = api.nvim_buf_get_changedtick(buf)
  local text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
  local seen = vim.tbl_map(function(spot)
    return spot.seen
  end, spots)
  host.call("place", { text = text, seen = seen }, function(places)
    local marks = self.marks[buf]
    if not marks or api.nvim_buf_get_changedtick(buf) ~= tick then
      return self:refresh(buf)
    end
    for index, place in ipairs(places) do
      local id = spots[index].id
      local mark = api.nvim_buf_set_extmark(buf, self.namespace, place.line - 1, 0, {
        id = marks[id] and marks[id].id,
        end_row = place.end_line - 1,
        end_col = #api.nvim_buf_get_lines(buf, place.end_line - 1, place.end_line, true)[1],
        invalidate = true,
      })
      marks[id] = { id = mark, holds = place.exact and seen[index] or nil }
    end
    self.draw(buf)
  end, function() end) -- a restarted host sends the spots again
end

---@private
---@param buf integer
function Anchors:refresh(buf)
  if not api.nvim_buf_is_loaded(buf) then
    return
  end
  local spots = self:within(buf)
  if not self.marks[buf] then
    if #spots == 0 then
      return
    end
    self:attach(buf)
  end
  local stale, kept, loose = self.marks[buf], {}, {}
  for _, spot in ipairs(spots) do
    local mark = stale[spot.id]
    if not (mark and mark.holds == spot.seen and self:range(buf, spot.id)) then
      table.insert(loose, spot)
    end
    kept[spot.id], stale[spot.id] = mark, nil
  end
  for _, mark in pairs(stale) do
    api.nvim_buf_del_extmark(buf, self.namespace, mark.id)
  end
  self.marks[buf] = kept
  if #loose > 0 then
    self:place(buf, loose)
  else
    self.draw(buf)
  end
end

return Anchors
