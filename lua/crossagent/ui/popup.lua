--- Draws a floating list with its keys in the border, and optionally a preview under it.
local keys = require("crossagent.ui.keys")
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

---@class crossagent.PopupOptions
---@field title string|fun(): crossagent.Line
---@field keys crossagent.Key[] Each gets the item on the cursor's line, if there is one, and the popup.
---@field render fun(width: integer): crossagent.Line[], table<integer, any>? It returns the lines and their items.
---@field beside? { win: integer, first: integer, last: integer } The lines to open at. The default is mid-screen.
---@field width? integer The greatest width.
---@field preview? boolean

---@class crossagent.Popup
---@field buf integer
---@field win integer
---@field preview? { buf: integer, win: integer }
---@field private options crossagent.PopupOptions
---@field private parent integer
---@field private items table<integer, any>
local Popup = {}
Popup.__index = Popup

local MAX_WIDTH = 110
local PREVIEW_WIDTH = 160
local PREVIEW_HEIGHT = 26

---@param buf integer
---@param enter boolean
---@return integer win
local function open_float(buf, enter)
  local config = { relative = "editor", row = 0, col = 0, width = 1, height = 1 }
  local win = api.nvim_open_win(
    buf,
    enter,
    vim.tbl_extend("error", config, { style = "minimal", border = "rounded", focusable = enter })
  )
  vim.wo[win].winfixbuf = true
  vim.wo[win][0].wrap = false
  vim.wo[win][0].foldenable = false
  vim.wo[win][0].winhighlight = "NormalFloat:Normal,FloatBorder:CrossagentMuted"
  return win
end

---@param options crossagent.PopupOptions
---@return crossagent.Popup
function Popup.open(options)
  local self = setmetatable({ options = options, parent = api.nvim_get_current_win(), items = {} }, Popup)
  self.buf = scratch_buffer.create()
  vim.b[self.buf].crossagent_worktree = require("crossagent.worktree").of()
  self.win = open_float(self.buf, true)
  if options.preview then
    local buf = scratch_buffer.create()
    self.preview = { buf = buf, win = open_float(buf, false) }
  end
  local function close()
    self:close()
  end
  table.insert(options.keys, { "q", "close", close })
  vim.keymap.set("n", "g?", function()
    close()
    keys.list(options.keys)
  end, { buffer = self.buf, desc = "list the keys" })
  vim.keymap.set("n", "<Esc>", close, { buffer = self.buf, nowait = true, desc = "close" })
  for _, key in ipairs(options.keys) do
    vim.keymap.set("n", key[1], function()
      key[3](self:item(), self)
    end, { buffer = self.buf, nowait = true, desc = key[2] })
  end
  api.nvim_create_autocmd("WinLeave", { buffer = self.buf, callback = vim.schedule_wrap(close) })
  api.nvim_create_autocmd("VimResized", {
    buffer = self.buf,
    callback = function()
      self:draw()
    end,
  })
  self:draw()
  return self
end

---@return boolean
function Popup:is_open()
  return api.nvim_win_is_valid(self.win)
end

function Popup:close()
  if api.nvim_get_current_win() == self.win and api.nvim_win_is_valid(self.parent) then
    api.nvim_set_current_win(self.parent)
  end
  for _, win in ipairs({ self.win, self.preview and self.preview.win }) do
    if api.nvim_win_is_valid(win) then
      api.nvim_win_close(win, true)
    end
  end
end

--- Return the item on the cursor's line.
---@return any
function Popup:item()
  return self:is_open() and self.items[api.nvim_win_get_cursor(self.win)[1]] or nil
end

--- Put the cursor on the first line whose item is wanted, and return whether there is one.
---@param is_wanted fun(item: any): boolean
---@return boolean
function Popup:select(is_wanted)
  for row = 1, api.nvim_buf_line_count(self.buf) do
    if self.items[row] and is_wanted(self.items[row]) then
      api.nvim_win_set_cursor(self.win, { row, 0 })
      return true
    end
  end
  return false
end

--- Return the screen row for a popup: under the lines that it is about, else over them, else as low as fits.
---@param beside { win: integer, first: integer, last: integer }
---@param height integer
---@return integer row
local function row_beside(beside, height)
  local count = api.nvim_buf_line_count(api.nvim_win_get_buf(beside.win))
  local top = vim.fn.screenpos(beside.win, math.min(count, beside.first), 1).row
  local bottom = vim.fn.screenpos(beside.win, math.min(count, beside.last), 1).row
  local lowest = vim.o.lines - vim.o.cmdheight - height - 2
  if bottom > 0 and bottom <= lowest then
    return bottom
  end
  return top >= height + 3 and top - height - 3 or lowest
end

--- Return the title, cut to this width.
---@private
---@param width integer
---@return crossagent.Line
function Popup:title(width)
  local title = self.options.title
  local room = width - 2
  local line = { { " " } }
  for _, piece in ipairs(type(title) == "string" and { { title, "FloatTitle" } } or title()) do
    if room > 1 then
      table.insert(line, { require("crossagent.ui.text").fit(piece[1], room), piece[2] })
    end
    room = room - api.nvim_strwidth(piece[1])
  end
  return vim.list_extend(line, { { " " } })
end

--- Render the lines again, and fit the windows to them.
function Popup:draw()
  if not self:is_open() then
    return
  end
  local max_width = self.options.width or (self.preview and PREVIEW_WIDTH) or MAX_WIDTH
  local width = math.max(20, math.min(vim.o.columns - 2, max_width))
  local room = math.max(4, vim.o.lines - 6)
  local lines, items = self.options.render(width - 2)
  self.items = items or {}
  scratch_buffer.draw(
    self.buf,
    vim.tbl_map(function(line)
      return { { " " }, unpack(line) }
    end, lines)
  )
  api.nvim_win_set_width(self.win, width)
  local height =
    math.min(api.nvim_win_text_height(self.win, {}).all, self.preview and math.floor(room / 2) or room)
  local total = self.preview and math.min(room, height + PREVIEW_HEIGHT) or height
  local row = math.floor((room - total) / 2) + 1
  local col = math.floor((vim.o.columns - width) / 2) - 1
  if self.options.beside and api.nvim_win_is_valid(self.options.beside.win) then
    row = row_beside(self.options.beside, height)
    col = api.nvim_win_get_position(self.options.beside.win)[2]
  end
  local position = { relative = "editor", row = row, col = col, width = width, height = height }
  local frame =
    { title = self:title(width), footer = keys.hints(self.options.keys, width), footer_pos = "right" }
  api.nvim_win_set_config(self.win, vim.tbl_extend("error", position, frame))
  if self.preview then
    position.row = row + height + 2
    position.height = math.max(1, total - height - 2)
    api.nvim_win_set_config(self.preview.win, position)
  end
end

return Popup
