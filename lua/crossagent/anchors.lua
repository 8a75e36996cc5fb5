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
---@field order? integer Its rank among those of its file.

---@class crossagent.Mark
---@field id integer
---@field holds? string The spot's `seen`, if those lines were found unchanged. Else each edit tries again.
---@field lost boolean Nothing of that code is left, so the spot is at no line.

---@class crossagent.Anchors
---@field private namespace integer
---@field private draw fun(buf: integer, moved: crossagent.Spot[]?)
---@field private spots table<string|integer, crossagent.Spot[]>
---@field private marks table<integer, table<string, crossagent.Mark>>
---@field private owners table<integer, table<integer, crossagent.Spot>> By buffer and extmark.
local Anchors = {}
Anchors.__index = Anchors

local SETTLE_MS = 40
local PER_CALL = 200 -- spots that are placed in one step, and the most that an edit elsewhere tries again

--- `draw` is called when a buffer's spots may have changed or moved; after an edit, with those placed anew.
---@param name string
---@param draw fun(buf: integer, moved: crossagent.Spot[]?)
---@return crossagent.Anchors
function Anchors.new(name, draw)
  local namespace = api.nvim_create_namespace("crossagent.anchors." .. name)
  local self =
    setmetatable({ namespace = namespace, draw = draw, spots = {}, marks = {}, owners = {} }, Anchors)
  api.nvim_create_autocmd({ "BufReadPost", "BufFilePost", "BufWritePost" }, {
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
    local key = spot.seen and (spot.buffer or spot.file)
    if key then
      self.spots[key] = self.spots[key] or {}
      table.insert(self.spots[key], spot)
    end
  end
  for _, in_file in pairs(self.spots) do
    for order, spot in ipairs(in_file) do
      spot.order = order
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
  if found and found[1] and not found[3].invalid and not mark.lost then
    return found[1] + 1, math.max(found[1], found[3].end_row) + 1
  end
end

---@private
---@param buf integer
---@param extmarks table[]
---@return crossagent.Spot[]
function Anchors:owning(buf, extmarks)
  local spots, owners = {}, self.owners[buf] or {}
  for _, extmark in ipairs(extmarks) do
    spots[#spots + 1] = owners[extmark[1]]
  end
  return spots
end

--- The spots that have a part in these lines.
---@param buf integer
---@param from integer
---@param to integer
---@return crossagent.Spot[]
function Anchors:on_lines(buf, from, to)
  return vim.tbl_filter(function(spot)
    local first, last = self:range(buf, spot.id)
    return first ~= nil and first <= to and from <= last
  end, self:within(buf))
end

--- The nearest spot each way from a line.
---@param buf integer
---@param line integer
---@return crossagent.Spot[]
function Anchors:beside(buf, line)
  local above = api.nvim_buf_get_extmarks(buf, self.namespace, { line - 1, 0 }, 0, { limit = 1 })
  local below = api.nvim_buf_get_extmarks(buf, self.namespace, { line, 0 }, -1, { limit = 1 })
  return self:owning(buf, vim.list_extend(above, below))
end

---@return integer[]
function Anchors:buffers()
  return vim.tbl_keys(self.marks)
end

---@private
---@param buf integer
function Anchors:attach(buf)
  self.marks[buf], self.owners[buf] = {}, {}
  api.nvim_buf_clear_namespace(buf, self.namespace, 0, -1)
  local timer, top, bottom = assert(vim.uv.new_timer()), math.huge, -1 -- the rows edited since it settled
  local settled = vim.schedule_wrap(function()
    if bottom >= 0 and not api.nvim_get_mode().mode:find("^[iR]") then
      local first, last = top, bottom
      top, bottom = math.huge, -1
      self:after_edit(buf, first, last)
    end
  end)
  local on_leaving_insert =
    api.nvim_create_autocmd("ModeChanged", { pattern = "[iR]*:n", callback = settled })
  api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, _, first, last, new_last)
      top, bottom = math.min(top, first), math.max(bottom + math.max(0, new_last - last), new_last)
      timer:start(SETTLE_MS, 0, settled)
    end,
    on_reload = function() -- the marks have stayed where they were while the text moved
      for _, mark in pairs(self.marks[buf]) do
        mark.holds = nil
      end
      vim.schedule(function()
        self:refresh(buf)
      end)
    end,
    on_detach = function()
      timer:close()
      api.nvim_del_autocmd(on_leaving_insert)
      self.marks[buf], self.owners[buf] = nil, nil
    end,
  })
end

---@private
---@param buf integer
---@param spots crossagent.Spot[]
---@param done fun()
---@param text? string The buffer's, if the step before has read it.
function Anchors:place(buf, spots, done, text)
  if #spots == 0 then
    return done()
  end
  local tick = api.nvim_buf_get_changedtick(buf)
  text = text or table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
  local seen = vim.tbl_map(function(spot)
    return spot.seen
  end, vim.list_slice(spots, 1, PER_CALL))
  host.call("place", { text = text, seen = seen }, function(places)
    local marks = self.marks[buf]
    if not marks then
      return self:refresh(buf)
    elseif api.nvim_buf_get_changedtick(buf) ~= tick then
      return self:place(buf, spots, done)
    end
    for index, place in ipairs(places) do
      local id = spots[index].id
      local mark = api.nvim_buf_set_extmark(buf, self.namespace, place.line - 1, 0, {
        id = marks[id] and marks[id].id,
        end_row = place.end_line - 1,
        end_col = #api.nvim_buf_get_lines(buf, place.end_line - 1, place.end_line, true)[1],
        invalidate = true,
      })
      marks[id], self.owners[buf][mark] =
        { id = mark, holds = place.exact and seen[index] or nil, lost = place.lost }, spots[index]
    end
    self:place(buf, vim.list_slice(spots, PER_CALL + 1), done, text)
  end, function() end) -- a restarted host sends the spots again
end

--- The spots whose lines are yet to be found as the peer saw them.
---@private
---@param buf integer
---@return crossagent.Spot[]
function Anchors:loose(buf)
  local marks = self.marks[buf]
  return vim.tbl_filter(function(spot)
    return not marks[spot.id] or marks[spot.id].holds ~= spot.seen
  end, self:within(buf))
end

--- Looks only at the edited rows, so its cost does not grow with the number of spots.
---@private
---@param buf integer
---@param top integer
---@param bottom integer
function Anchors:after_edit(buf, top, bottom)
  if not self.marks[buf] then
    return
  end
  local edited = api.nvim_buf_get_extmarks(
    buf,
    self.namespace,
    { math.max(0, top - 1), 0 },
    { bottom, -1 },
    {}
  )
  local lost = {}
  for _, spot in ipairs(self:owning(buf, edited)) do
    local mark = self.marks[buf][spot.id]
    if not (mark.holds and self:range(buf, spot.id)) then
      mark.holds, lost[#lost + 1] = nil, spot
    end
  end
  local loose = self:loose(buf)
  loose = #loose <= PER_CALL and loose or lost
  local before = vim.tbl_map(function(spot)
    return { self:range(buf, spot.id) }
  end, loose)
  self:place(buf, loose, function()
    local moved = {}
    for index, spot in ipairs(loose) do
      if not vim.deep_equal(before[index], { self:range(buf, spot.id) }) then
        table.insert(moved, spot)
      end
    end
    self.draw(buf, moved)
  end)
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
  local stale, kept, owners = self.marks[buf], {}, {}
  for _, spot in ipairs(spots) do
    local mark = stale[spot.id]
    if mark then
      kept[spot.id], owners[mark.id], stale[spot.id] = mark, spot, nil
    end
  end
  for _, mark in pairs(stale) do
    api.nvim_buf_del_extmark(buf, self.namespace, mark.id)
  end
  self.marks[buf], self.owners[buf] = kept, owners
  self:place(buf, self:loose(buf), function()
    self.draw(buf)
  end)
end

return Anchors
