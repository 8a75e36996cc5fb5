# What selene may assume: LuaJIT's Lua 5.1, and the `vim` global.
base: lua51
globals:
  vim:
    any: true
