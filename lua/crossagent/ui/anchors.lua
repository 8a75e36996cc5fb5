--- Keeps findings and escalations on the lines that they are about. The host finds those lines in a buffer's
--- text, and an extmark holds them from then on.
local host = require("crossagent.host")

local api = vim.api

---@class crossagent.Anchored A finding or an escalation, with its position in the code.
---@field id string
---@field file? string The absolute path, with links resolved, or the name of a reviewed file's buffer.
--- It is absent if there is no such file or line.
---@field buffer? integer It replaces `file` for a buffer that is not a file.
---@field line integer The first line, in the file as it is saved.
---@field end_line integer
---@field seen? string The code as the peer saw it. Only the host reads it.

---@class crossagent.Anchor The extmark that holds one item in one buffer.
---@field extmark integer
---@field matched? string The item's `seen`, if its lines were found unchanged. Else each edit searches again.
---@field lost boolean Whether all of that code is gone, so that the item is at no line.

---@class crossagent.Anchors
---@field private namespace integer
---@field private draw fun(buf: integer)
---@field private items table<string|integer, crossagent.Anchored[]> The items of each file or buffer.
---@field private by_buffer table<integer, table<string, crossagent.Anchor>> Each buffer's anchors, by item id.
local Anchors = {}
Anchors.__index = Anchors

local DEBOUNCE_MS = 40

--- Create an empty set of anchors.
---@param name string
---@param draw fun(buf: integer) It is called whenever a buffer's items may have changed or moved.
---@return crossagent.Anchors
function Anchors.new(name, draw)
  local namespace = api.nvim_create_namespace("crossagent.anchors." .. name)
  local self = setmetatable({ namespace = namespace, draw = draw, items = {}, by_buffer = {} }, Anchors)
  api.nvim_create_autocmd({ "BufReadPost", "BufFilePost", "BufWritePost" }, {
    group = "crossagent",
    callback = vim.schedule_wrap(function(event)
      self:refresh(event.buf)
    end),
  })
  return self
end

--- Replace all items, and anchor them in the buffers that are loaded.
---@param items crossagent.Anchored[]
function Anchors:set(items)
  self.items = {}
  for _, item in ipairs(items) do
    local target = item.seen and (item.buffer or item.file)
    if target then
      self.items[target] = self.items[target] or {}
      table.insert(self.items[target], item)
    end
  end
  for _, buf in ipairs(api.nvim_list_bufs()) do
    self:refresh(buf)
  end
end

--- Return the items that belong in a buffer.
---@param buf integer
---@return crossagent.Anchored[]
function Anchors:within(buf)
  local name = api.nvim_buf_get_name(buf)
  return self.items[buf] or self.items[vim.uv.fs_realpath(name) or name] or {}
end

--- Return an item's first and last line in the buffer now, counted from 1, or nothing if it is at no line.
---@param buf integer
---@param id string
---@return integer? first
---@return integer? last
function Anchors:range(buf, id)
  local anchor = self.by_buffer[buf] and self.by_buffer[buf][id]
  if not anchor or anchor.lost then
    return
  end
  local extmark = api.nvim_buf_get_extmark_by_id(buf, self.namespace, anchor.extmark, { details = true })
  local row, _, details = unpack(extmark)
  if row and not details.invalid then
    return row + 1, math.max(row, details.end_row) + 1
  end
end

--- Return the items that overlap these lines.
---@param buf integer
---@param from integer
---@param to integer
---@return crossagent.Anchored[]
function Anchors:on_lines(buf, from, to)
  return vim.tbl_filter(function(item)
    local first, last = self:range(buf, item.id)
    return first ~= nil and first <= to and from <= last
  end, self:within(buf))
end

--- Return the loaded buffers that have, or have had, an item.
---@return integer[]
function Anchors:buffers()
  return vim.tbl_keys(self.by_buffer)
end

--- Refresh a buffer's anchors after each edit. Text that is being typed waits for the end of Insert mode.
---@private
---@param buf integer
function Anchors:attach(buf)
  self.by_buffer[buf] = {}
  api.nvim_buf_clear_namespace(buf, self.namespace, 0, -1)
  local timer = assert(vim.uv.new_timer())
  local is_edited = false
  local refresh_if_edited = vim.schedule_wrap(function()
    if is_edited and not api.nvim_get_mode().mode:find("^[iR]") then
      is_edited = false
      self:refresh(buf)
    end
  end)
  local on_leaving_insert =
    api.nvim_create_autocmd("ModeChanged", { pattern = "[iR]*:n", callback = refresh_if_edited })
  api.nvim_buf_attach(buf, false, {
    on_lines = function()
      is_edited = true
      timer:start(DEBOUNCE_MS, 0, refresh_if_edited)
    end,
    on_reload = function() -- The extmarks have stayed where they were while the text moved.
      for _, anchor in pairs(self.by_buffer[buf]) do
        anchor.matched = nil
      end
      vim.schedule(function()
        self:refresh(buf)
      end)
    end,
    on_detach = function()
      timer:close()
      api.nvim_del_autocmd(on_leaving_insert)
      self.by_buffer[buf] = nil
    end,
  })
end

--- Have the host find these items' lines in the buffer, then move their extmarks there and draw.
---@private
---@param buf integer
---@param items crossagent.Anchored[]
function Anchors:search(buf, items)
  local tick = api.nvim_buf_get_changedtick(buf)
  local arguments = {
    text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n"),
    encoding = vim.bo[buf].fileencoding,
    seen = vim.tbl_map(function(item)
      return item.seen
    end, items),
  }
  host.call("find_lines", arguments, function(matches)
    local anchors = self.by_buffer[buf]
    if not anchors or api.nvim_buf_get_changedtick(buf) ~= tick then
      return self:refresh(buf)
    end
    for index, match in ipairs(matches) do
      local item = items[index]
      local extmark = api.nvim_buf_set_extmark(buf, self.namespace, match.line - 1, 0, {
        id = anchors[item.id] and anchors[item.id].extmark,
        end_row = match.end_line - 1,
        end_col = #api.nvim_buf_get_lines(buf, match.end_line - 1, match.end_line, true)[1],
        invalidate = true,
      })
      anchors[item.id] = { extmark = extmark, matched = match.exact and item.seen or nil, lost = match.lost }
    end
    self.draw(buf)
  end, function() end) -- A host that is restarted sends the items again.
end

--- Drop the anchors of items that have gone, search for the items that have no sure anchor, and draw.
---@private
---@param buf integer
function Anchors:refresh(buf)
  if not api.nvim_buf_is_loaded(buf) or require("crossagent.review.text").is_loading(buf) then
    return
  end
  local items = self:within(buf)
  if not self.by_buffer[buf] then
    if #items == 0 then
      return
    end
    self:attach(buf)
  end
  local kept = {}
  local unanchored = {}
  for _, item in ipairs(items) do
    local anchor = self.by_buffer[buf][item.id]
    kept[item.id] = anchor
    if not (anchor and anchor.matched == item.seen and self:range(buf, item.id)) then
      table.insert(unanchored, item)
    end
  end
  for id, anchor in pairs(self.by_buffer[buf]) do
    if not kept[id] then
      api.nvim_buf_del_extmark(buf, self.namespace, anchor.extmark)
    end
  end
  self.by_buffer[buf] = kept
  if #unanchored > 0 then
    self:search(buf, unanchored)
  else
    self.draw(buf)
  end
end

return Anchors
